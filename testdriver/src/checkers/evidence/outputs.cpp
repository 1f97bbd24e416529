#include "checkers/evidence/outputs.hpp"

#include <algorithm>
#include <set>

namespace weir::checkers {

std::vector<Output> outputs_of(const topologies::Application& application) {
  std::vector<Output> outputs;
  std::set<std::string_view> topics;
  for (const NodeSpec& node : application.layout().graph().nodes) {
    if (node.kind != NodeKind::sink || node.repartition || !topics.insert(node.topic).second)
      continue;
    for (const broker::Partition& log :
         application.brokers().topics.latest(node.topic)->partitions) {
      for (const broker::LogEntry& entry : log.committed()) {
        if (application.journal().attempt_that_wrote(entry) != 0)
          outputs.push_back({&node, &entry});
      }
    }
  }
  std::ranges::sort(outputs, {}, [](const Output& output) { return output.entry->written_as; });
  return outputs;
}

}  // namespace weir::checkers
