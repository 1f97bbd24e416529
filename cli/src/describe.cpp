#include "topology/describe.hpp"

#include <algorithm>

#include "commands.hpp"
#include "description/description.hpp"
#include "format/registry.hpp"
#include "json_output.hpp"
#include "topology/lint.hpp"

namespace weir::cli {

int describe(const DescribeArguments& arguments) {
  const auto& [subject, format] = arguments;
  const format::Scenario scenario = load(subject, Steps::left_out);
  if (format == "json") {
    print_json(description::description_of(scenario, subject.file.empty()
                                                         ? description::Partitions::unknown
                                                         : description::Partitions::known));
  } else {
    const Topology topology = scenario.topology();
    fmt::print("{}",
               format == "mermaid" ? describe_mermaid(graph_of(topology)) : topology.describe());
    std::fflush(stdout);
    fmt::print(
        stderr, "{}",
        lint_text(lint(graph_of(topology), scenario.config, scenario.checks.waive_key_ownership)));
  }
  return exit_held;
}

int list(bool as_json) {
  std::size_t width = 0;
  for (const RegisteredTopology& each : format::registered_topologies())
    width = std::max(width, each.name.size());
  for (const RegisteredTopology& each : format::registered_topologies()) {
    if (as_json) {
      print_json({{"name", each.name}, {"summary", each.summary}});
    } else {
      fmt::print("{:{}}  {}\n", each.name, width, each.summary);
    }
  }
  return exit_held;
}

}  // namespace weir::cli
