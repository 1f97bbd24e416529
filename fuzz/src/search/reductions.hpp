// The ways in which a scenario can be made smaller. None knows whether it still fails.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "scenario/scenario.hpp"

namespace weir {

// How hard a scenario is to read, most telling first.
using Weight = std::array<std::uint64_t, 5>;
Weight weight_of(const Scenario& scenario);

// With those of aborted transactions.
std::int64_t record_count(const Scenario& scenario);
// All that a scenario's steps produce for tasks to see, in order.
std::vector<InputRecord> produced_records(const Scenario& scenario);

void remove_steps(Scenario& scenario, std::size_t begin, std::size_t end);
// Counted over all steps.
void remove_records(Scenario& scenario, std::size_t begin, std::size_t end);
void limit_partitions(Scenario& scenario, std::int32_t limit);
// Its steps fall to the instance before it.
void remove_instance(Scenario& scenario, int gone);
void remove_setting(Scenario& scenario, const std::string& key);
void merge_with_next_produce(Scenario& scenario, std::size_t step);

// Steps that could stand for this one, and are plainer.
std::vector<Step> plainer_than(const Step& step);

// The shortest first.
std::vector<Bytes> keys_of(const Scenario& scenario);
// Only in those of `topics` that have both, since other topics may have other serdes.
void replace_key(Scenario& scenario, const std::set<std::string>& topics, const Bytes& from,
                 const Bytes& to);

// Of records and of advances of stream time; sorted, each once.
std::vector<Timestamp> times_of(const Scenario& scenario);
// Moves all times from `from` on back by that much.
void pull_times(Scenario& scenario, Timestamp from, std::int64_t by);

}  // namespace weir
