#include "loops/loop_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "client/subscriber.hpp"
#include "loops/loop_site.hpp"

namespace weir {
namespace {

using Kind = plain::Fault::Kind;
using plain::detail::LoopTest;

class Schedule {
 public:
  Schedule(const LoopTest& test, std::uint64_t seed) : test_(test), random_(seed) {}

  LoopScenario make() {
    scenario_.seed = random_.next() >> 32;
    shape_cluster();
    // Each run has its own few kinds, so that a rare one is not always drowned out by the others.
    if (!random_.one_in(10)) {
      for (const Kind kind : allowed_faults(test_)) {
        if (random_.one_in(kind == Kind::crash || kind == Kind::away ? 2 : 3))
          kinds_.push_back(kind);
      }
    }
    // Otherwise the first records are there before any consumer.
    if (random_.one_in(2)) add(step::Advance{client::longest_first_join});

    const std::vector<InputRecord> records = make_records();
    const std::size_t longest_slice = 1 + random_.below(std::max<std::size_t>(records.size(), 1));
    for (auto next = records.begin(); next != records.end();) {
      add_faults();
      const auto left = static_cast<std::size_t>(records.end() - next);
      const auto end =
          next + 1 + static_cast<std::ptrdiff_t>(random_.below(std::min(left, longest_slice)));
      if (random_.one_in(16))
        add(step::Produce{{make_record(random_.below(test_.inputs.size()))}, true});
      add(step::Produce{{next, end}});
      next = end;
      if (random_.one_in(2)) add(step::Advance{any_period()});
    }
    add_faults();
    return std::move(scenario_);
  }

 private:
  void shape_cluster() {
    scenario_.partitions = test_.partitions;
    for (const plain::Input& input : test_.inputs)
      scenario_.partitions.emplace(input.topic, static_cast<std::int32_t>(random_.between(1, 4)));
    for (const LoopTest::Service& service : test_.services) {
      const int count = service.instances.value_or(static_cast<int>(random_.between(1, 4)));
      scenario_.instances.insert(scenario_.instances.end(), static_cast<std::size_t>(count),
                                 service.name);
    }
  }

  InputRecord make_record(std::size_t index) {
    const plain::Input& input = test_.inputs[index];
    const std::int64_t number = made_[index]++;
    InputRecord record = input.make
                             ? input.make(number, random_)
                             : InputRecord{.key = fmt::format("k{}", random_.below(6)),
                                           .value = fmt::format("{}-{}", input.topic, number)};
    record.topic = input.topic;
    if (record.partition) *record.partition %= scenario_.partitions.at(input.topic);
    return record;
  }

  // Each input keeps its order.
  std::vector<InputRecord> make_records() {
    std::vector<std::size_t> turns;
    for (std::size_t index = 0; index < test_.inputs.size(); ++index) {
      for (auto left = random_.between(1, test_.inputs[index].most_records); left > 0; --left)
        turns.insert(turns.begin() + random_.between(0, std::ssize(turns)), index);
    }
    std::vector<InputRecord> records;
    std::map<std::size_t, std::vector<InputRecord>> sent;
    for (const std::size_t index : turns) {
      const bool repeats =
          test_.inputs[index].duplicates && sent.contains(index) && random_.one_in(5);
      records.push_back(repeats ? random_.pick(sent[index]) : make_record(index));
      sent[index].push_back(records.back());
    }
    return records;
  }

  // The loops choose their own timeouts, so every order of size is as likely, up to 17 minutes.
  Duration any_period() {
    const std::int64_t most = std::int64_t{1} << random_.between(4, 20);
    return Duration(random_.between(most / 2, most));
  }

  void add_faults() {
    while (!kinds_.empty() && random_.one_in(2)) {
      plain::Fault fault{.kind = random_.pick(kinds_)};
      fault.instance = static_cast<int>(random_.below(scenario_.instances.size()));
      if (!random_.one_in(4)) fault.after = random_.between(0, std::int64_t{1} << random_.below(7));
      const bool restarts_at_once = fault.kind <= Kind::stop && random_.one_in(3);
      if (fault.kind != Kind::rebalance && fault.kind != Kind::fail_send && !restarts_at_once)
        fault.period = any_period();
      // Its group is empty only once the other faults are over.
      if (fault.kind == Kind::away) fault.period = loop_offset_retention + std::chrono::days(1);
      add(fault);
    }
  }

  void add(decltype(LoopStep::action) action) {
    const bool settle = std::holds_alternative<step::Advance>(action) || !random_.one_in(4);
    scenario_.steps.push_back({std::move(action), settle});
  }

  const LoopTest& test_;
  Random random_;
  LoopScenario scenario_;
  std::vector<Kind> kinds_;
  std::map<std::size_t, std::int64_t> made_;
};

}  // namespace

std::vector<Kind> allowed_faults(const LoopTest& test) {
  const std::vector<std::string> names(loops::loop_fault_names.begin(),
                                       loops::loop_fault_names.end());
  for (const std::string& name : test.without) {
    if (std::ranges::count(names, name) == 0)
      throw Error(fmt::format("there is no fault '{}'.{}", name, suggest(name, names)));
  }
  std::vector<Kind> kinds;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto kind = static_cast<Kind>(index);
    if (std::ranges::count(test.without, names[index]) == 0 &&
        (kind != Kind::away || test.absences))
      kinds.push_back(kind);
  }
  return kinds;
}

LoopScenario schedule_loops(const LoopTest& test, std::uint64_t seed, std::int64_t number) {
  return Schedule(test, Random(Random(seed).next() + static_cast<std::uint64_t>(number)).next())
      .make();
}

}  // namespace weir
