#include <gtest/gtest.h>

#include <map>
#include <set>

#include "aggregator/open_groups.hpp"
#include "state/time_index.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

using testing_support::OpenGroups;

// Counts each key that is looked at. Like RocksDB, it has to step over the deleted ones.
class CountingDisk final : public Database {
 public:
  std::int64_t looks = 0;

  bool get(BytesView key, Bytes& value) override {
    ++looks;
    const auto found = entries_.find(key);
    if (found == entries_.end() || !found->second) return false;
    value = found->second.value_or("");
    return true;
  }
  std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
    return std::make_unique<Walk>(entries_.lower_bound(from), entries_.lower_bound(to), looks);
  }
  void write(const WriteBatch& batch) override {
    for (const Mutation& change : batch) {
      entries_[change.key] =
          change.kind == Mutation::Kind::put ? std::optional(change.operand) : std::nullopt;
    }
  }
  void sync() override {}

 private:
  using Entries = std::map<Bytes, std::optional<Bytes>, std::less<>>;

  class Walk final : public Cursor {
   public:
    Walk(Entries::iterator first, Entries::iterator end, std::int64_t& looks)
        : next_(first), end_(end), looks_(looks) {}
    bool next() override {
      for (; next_ != end_; ++next_) {
        ++looks_;
        if (const auto& [key, value] = *next_; value) {
          key_ = key;
          value_ = *value;
          ++next_;
          return true;
        }
      }
      return false;
    }
    BytesView key() const override { return key_; }
    BytesView value() const override { return value_; }

   private:
    Entries::iterator next_;
    Entries::iterator end_;
    std::int64_t& looks_;
    BytesView key_;
    BytesView value_;
  };

  Entries entries_;
};

constexpr int times = 1000;

std::int64_t looks_for(void (OpenGroups::*action)(), TimeDomain clock, std::int64_t open,
                       std::int64_t timeouts) {
  CountingDisk disk;
  OpenGroups groups(disk, clock, open);
  groups.check();
  EXPECT_EQ(groups.timeouts(), open);
  disk.looks = 0;
  for (int time = 0; time < times; ++time) (groups.*action)();
  EXPECT_EQ(groups.timeouts(), open + timeouts);
  return disk.looks;
}

TEST(AggregatorCost, ACheckThatFindsNothingReadsNothing) {
  EXPECT_EQ(looks_for(&OpenGroups::check, TimeDomain::wall_clock, 2000, 0), 0);
}

TEST(AggregatorCost, ATimeOutReadsNoMoreAmongMoreGroups) {
  for (const TimeDomain clock : {TimeDomain::wall_clock, TimeDomain::stream_time}) {
    EXPECT_EQ(looks_for(&OpenGroups::turn_over, clock, 6000, times),
              looks_for(&OpenGroups::turn_over, clock, 2000, times));
  }
}

TEST(AggregatorCost, AnOverdueGroupDoesNotLeadBackThroughTheDeletedTimers) {
  EXPECT_EQ(looks_for(&OpenGroups::add_ancient, TimeDomain::stream_time, 6000, times),
            looks_for(&OpenGroups::add_ancient, TimeDomain::stream_time, 2000, times));
}

// In waves, so that the entries that it keeps in memory overflow and run out.
TEST(TimeIndex, HasTheFirstEntryOfASortedSet) {
  Random random(1);
  CountingDisk disk;
  LocalStore local(disk, "store");
  TimeIndex index(local, '\1');
  std::set<std::pair<Timestamp, Bytes>> model;
  for (int step = 0; step < 20'000; ++step) {
    if (model.empty() || random.one_in(4) == (step / 2000 % 2 == 1)) {
      const auto [time, key] =
          *model.emplace(random.between(0, 999), std::to_string(random.below(3))).first;
      index.add(time, key);
    } else {
      const auto gone = random.one_in(2)
                            ? model.begin()
                            : std::next(model.begin(), random.between(0, std::ssize(model) - 1));
      index.remove(gone->first, gone->second);
      model.erase(gone);
    }
    const auto first = index.first();
    ASSERT_EQ(first ? std::optional(std::pair(first->time, first->key)) : std::nullopt,
              model.empty() ? std::nullopt : std::optional(*model.begin()));
  }
}

}  // namespace
}  // namespace weir
