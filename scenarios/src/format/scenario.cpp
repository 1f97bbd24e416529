#include "format/scenario.hpp"

namespace weir::format {

std::int64_t record_count(const Scenario& scenario) {
  std::int64_t count = 0;
  for (const Step& step : scenario.steps) {
    if (const auto* produce = std::get_if<step::Produce>(&step.action))
      count += std::ssize(produce->records);
  }
  return count;
}

std::vector<InputRecord> produced_records(const Scenario& scenario) {
  std::vector<InputRecord> records;
  for (const Step& step : scenario.steps) {
    const auto* produce = std::get_if<step::Produce>(&step.action);
    if (produce != nullptr && !produce->aborted)
      records.insert(records.end(), produce->records.begin(), produce->records.end());
  }
  return records;
}

void fit_partitions(std::vector<InputRecord>& records, const Scenario& scenario) {
  for (InputRecord& record : records) {
    const auto topic = scenario.topics.find(record.topic);
    if (record.partition && topic != scenario.topics.end())
      *record.partition %= topic->second.partitions;
  }
}

}  // namespace weir::format
