#include <fmt/format.h>

#include "format/workloads.hpp"
#include "search/explorer.hpp"

namespace weir::searching {
namespace {

// Each input keeps its order.
std::vector<InputRecord> draw_records(const std::vector<plain::Input>& inputs, Random& random) {
  std::vector<std::size_t> turns;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (auto left = random.between(1, inputs[index].most_records); left > 0; --left)
      turns.insert(turns.begin() + random.between(0, std::ssize(turns)), index);
  }
  std::vector<InputRecord> records;
  // By input, without the duplicates.
  std::vector<std::vector<InputRecord>> made(inputs.size());
  for (const std::size_t index : turns) {
    const plain::Input& input = inputs[index];
    if (input.duplicates && !made[index].empty() && random.one_in(5)) {
      records.push_back(random.pick(made[index]));
      continue;
    }
    const std::int64_t number = std::ssize(made[index]);
    InputRecord record = input.make
                             ? input.make(number, random)
                             : InputRecord{.key = fmt::format("k{}", random.below(6)),
                                           .value = fmt::format("{}-{}", input.topic, number)};
    record.topic = input.topic;
    records.push_back(made[index].emplace_back(std::move(record)));
  }
  return records;
}

}  // namespace

Search search_for(const std::shared_ptr<const plain::detail::LoopTest>& test) {
  Search search{.base = format::scenario_for(test),
                .inputs = [test](Random& random) { return draw_records(test->inputs, random); },
                .seed = test->seed,
                .reshapes_input = false};
  search.effort.runs = test->runs;
  search.without = process::faults_named(test->without, search.base);
  if (!test->absences) search.without.set(index_of(faults::Kind::away));
  for (const auto& [topic, own] : search.base.topics)
    (test->partitions.contains(topic) ? search.pinned_topics : search.freedom.partitions)
        .insert(topic);
  for (std::size_t index = 0; index < test->services.size(); ++index) {
    if (!test->services[index].instances) search.freedom.instances.insert(index);
  }
  return search;
}

}  // namespace weir::searching
