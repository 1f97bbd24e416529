// The engine's data structures, against plain models, on seeded random input.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "disk/disk.hpp"
#include "state/local_store.hpp"
#include "state/stores/key_filter.hpp"
#include "support/counting_disk.hpp"
#include "task/advance_tracker.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

TEST(LocalStore, ActsAsAMapAndKeepsUndrainedWritesOffTheDisk) {
  const auto disk = disk::make_memory_disk();
  const auto storage = disk->mount();
  const auto database = storage->open("db");
  auto store = std::make_unique<state::LocalStore>(*database, "s");
  // Its neighbour's name begins like its own.
  state::LocalStore neighbour(*database, "s2");
  std::map<Bytes, Bytes> model;
  std::map<Bytes, Bytes> committed;

  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const Bytes key(random.below(3), random.pick(std::string("\0a\xff", 3)));
    const std::size_t action = random.below(10);
    if (action < 4) {
      store->put(key, model[key] = std::to_string(i));
      neighbour.put(key, "other");
    } else if (action < 7) {
      store->put(key, std::nullopt);
      model.erase(key);
    } else if (action < 9) {
      WriteBatch batch;
      store->drain_into(batch);
      neighbour.drain_into(batch);
      database->write(batch);
      committed = model;
      ASSERT_EQ(store->pending_bytes(), 0U);
    } else {
      store = std::make_unique<state::LocalStore>(*database, "s");
      model = committed;
    }
    Bytes value;
    ASSERT_EQ(store->get(key, value), model.contains(key));
    std::vector<std::pair<const Bytes, Bytes>> listed;
    store->for_each([&](BytesView k, BytesView v) { listed.emplace_back(k, v); });
    ASSERT_TRUE(std::ranges::equal(listed, model)) << "after operation " << i;
  }
}

// Deletes come in runs, so that scans learn ranges that are empty, and later writes fall into them.
TEST(LocalStore, ScansFindEveryRowAmongTombstones) {
  testing_support::CountingDisk disk;
  state::LocalStore store(disk, "s");
  std::map<Bytes, Bytes> model;
  Random random(2);
  const auto key_of = [](std::int64_t number) { return std::to_string(1000 + number); };
  for (int i = 0; i < 4000; ++i) {
    const std::int64_t first = random.between(0, 200);
    if (random.one_in(6)) {
      for (std::int64_t gone = first + random.between(0, 30); gone >= first; --gone) {
        store.put(key_of(gone), std::nullopt);
        model.erase(key_of(gone));
      }
    } else {
      store.put(key_of(first), model[key_of(first)] = std::to_string(i));
    }
    if (random.one_in(10)) {
      WriteBatch batch;
      store.drain_into(batch);
      disk.write(batch);
    }

    const std::int64_t from = random.between(0, 200);
    const Bytes to = key_of(from + random.between(0, 100));
    const std::size_t most = 1 + random.below(30);
    std::vector<std::pair<Bytes, Bytes>> expected(model.lower_bound(key_of(from)),
                                                  model.lower_bound(to));
    expected.resize(std::min(most, expected.size()));
    std::vector<std::pair<Bytes, Bytes>> listed;
    store.scan(key_of(from), to, [&](BytesView key, BytesView value) {
      listed.emplace_back(key, value);
      return listed.size() < most;
    });
    ASSERT_EQ(listed, expected) << "after operation " << i;
  }
}

TEST(PendingWrites, AreDrainedInKeyOrderHoweverLateTheKeysDiffer) {
  Random random(4);
  state::PendingWrites pending("s");
  for (int round = 0; round < 40; ++round) {
    std::map<Bytes, Bytes> model;
    for (int i = 0; i < 100; ++i) {
      Bytes key(static_cast<std::size_t>(round / 2), 'p');
      for (std::size_t parts = random.below(5); parts > 0; --parts)
        key.append(random.below(9), random.pick(std::string("\0a\xff", 3)));
      pending.put(key, model["s" + key] = std::to_string(i));
    }
    WriteBatch batch;
    pending.drain_into(batch);
    ASSERT_TRUE(std::ranges::equal(batch, model, [](const Mutation& write, const auto& row) {
      return write.key == row.first && write.operand == row.second;
    })) << round;
  }
}

TEST(KeyFilter, KnowsEveryKeyThatItGotAndRulesOutMostOthers) {
  state::KeyFilter filter;
  int added = 0;
  for (const int count : {10, 10'000, 300'000, 2'000'000}) {
    for (; added < count; ++added) filter.add(std::to_string(2 * added));
    int mistaken = 0;
    for (int key = 0; key < count; key += 1 + (count / 10'000)) {
      ASSERT_TRUE(filter.may_contain(std::to_string(2 * key))) << key;
      mistaken += filter.may_contain(std::to_string((2 * key) + 1)) ? 1 : 0;
    }
    EXPECT_TRUE(count == 2'000'000 ? mistaken > 9'000 : mistaken <= std::min(count, 10'000) / 20)
        << mistaken << " with " << count;
  }
}

// Each sender passes the same rising times at its own pace; the tracker is rebuilt from its commit
// metadata every time.
void check_tracker(std::size_t senders, Timestamp last_time, bool exact, Random& random) {
  std::vector<Timestamp> times(senders, 0);
  Timestamp reported = 0;
  state::OffsetMetadata saved;
  while (std::ranges::min(times) < last_time) {
    const std::size_t sender = random.below(senders);
    times[sender] = std::min(times[sender] + random.between(1, 2), last_time);
    state::CommittedValues values;
    task::AdvanceTracker tracker("t", senders, values);
    values.load({&saved, 1});
    reported = tracker.reach(sender, times[sender]).value_or(reported);
    saved.values = values.save();
    ASSERT_LE(reported, std::ranges::min(times));
    if (exact) {
      ASSERT_EQ(reported, std::ranges::min(times));
    }
  }
  EXPECT_EQ(reported, last_time);
}

TEST(AdvanceTracker, GivesTheMinimumOfUpToFourOpenAdvances) {
  Random random(2);
  for (const std::size_t senders : {1, 2, 3, 3, 3, 64, 65, 130})
    check_tracker(senders, 4, true, random);
}

TEST(AdvanceTracker, IsNeverEarlyAndNeverLosesTheLast) {
  Random random(3);
  for (int run = 0; run < 40; ++run) check_tracker(2 + random.below(5), 60, false, random);
}

}  // namespace
}  // namespace weir
