// The ways in which a scenario can be made smaller. None knows whether it still fails.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "format/scenario.hpp"

namespace weir::shrink {

// How hard a scenario is to read, with the most important measure first.
using Weight = std::array<std::uint64_t, 5>;
Weight weight_of(const format::Scenario& scenario);

void remove_steps(format::Scenario& scenario, std::size_t begin, std::size_t end);
// Counted over all steps. These two leave the `given` records in.
void remove_records(const std::vector<InputRecord>& given, format::Scenario& scenario,
                    std::size_t begin, std::size_t end);
void keep_key(const std::vector<InputRecord>& given, format::Scenario& scenario,
              const std::optional<Bytes>& key);
void limit_partitions(format::Scenario& scenario, std::int32_t limit,
                      const std::set<std::string>& but_for);
// The removed instance's steps go to the instance before it.
void remove_instance(format::Scenario& scenario, std::size_t application, int gone);
void remove_setting(Config& config, const std::string& key);
void merge_with_next_produce(format::Scenario& scenario, std::size_t step);

// Taking work away moves the call that a loop's fault must come before, mostly to one of these.
constexpr std::int64_t earliest_calls = 8;
// Crashes of instance 0 that are armed for the start of its work, the plainest first.
std::vector<step::Fault> plain_crashes(bool of_loops);
// Steps that could stand for this one, and are plainer.
std::vector<format::Step> plainer_than(const format::Step& step, bool of_loops);

// The shortest first.
std::vector<Bytes> keys_of(const format::Scenario& scenario);
// Only in those of `topics` that have both, since other topics may have other serdes.
void replace_key(format::Scenario& scenario, const std::set<std::string>& topics, const Bytes& from,
                 const Bytes& to);

// Of records and of advances of stream time; sorted, each once.
std::vector<Timestamp> times_of(const format::Scenario& scenario);
// Moves all times from `from` on back by that much.
void pull_times(format::Scenario& scenario, Timestamp from, std::int64_t by);

}  // namespace weir::shrink
