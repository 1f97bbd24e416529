// The engine's data structures and planning, against plain models, on seeded random input.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "coordination/assignor.hpp"
#include "disk/disk.hpp"
#include "runtime/advance_tracker.hpp"
#include "state/local_store.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

TEST(LocalStore, ActsAsAMapAndKeepsUndrainedWritesOffTheDisk) {
  const auto disk = sim::make_memory_disk();
  const auto storage = disk->mount();
  const auto database = storage->open("db");
  auto store = std::make_unique<LocalStore>(*database, "s");
  // Its neighbour's name begins like its own.
  LocalStore neighbour(*database, "s2");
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
      store = std::make_unique<LocalStore>(*database, "s");
      model = committed;
    }
    Bytes value;
    ASSERT_EQ(store->get(key, value), model.contains(key));
    std::vector<std::pair<const Bytes, Bytes>> listed;
    store->for_each([&](BytesView k, BytesView v) { listed.emplace_back(k, v); });
    ASSERT_TRUE(std::ranges::equal(listed, model)) << "after operation " << i;
  }
}

// Each sender passes the same rising times at its own pace; the tracker is rebuilt from its commit
// metadata every time.
void check_tracker(std::size_t senders, Timestamp last_time, bool exact, Random& random) {
  std::vector<Timestamp> times(senders, 0);
  Timestamp reported = 0;
  OffsetMetadata saved;
  while (std::ranges::min(times) < last_time) {
    const std::size_t sender = random.below(senders);
    times[sender] = std::min(times[sender] + random.between(1, 2), last_time);
    CommittedValues values;
    AdvanceTracker tracker("t", senders, values);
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

// Workers that do as the plan says.
class Crew {
 public:
  explicit Crew(int task_count) {
    for (int i = 0; i < task_count; ++i) tasks_.push_back({i % 2, i / 2});
    std::ranges::sort(tasks_);
  }

  std::map<std::string, WorkerReport> workers;
  std::map<std::string, std::vector<TaskId>> stored;

  // Returns how many tasks were taken from live workers.
  int converge() {
    int moves = 0;
    for (int round = 0; round < 3; ++round) {
      std::vector<LiveWorker> live;
      live.reserve(workers.size());
      for (auto& [name, report] : workers) live.push_back({&report, stored[report.name = name]});
      const std::vector<Grant> next = assign(tasks_, live, grants_, ++epoch_);
      if (next == grants_) return moves;
      for (const Grant& old : grants_) expect_safe(old, next);
      grants_ = next;
      for (const Grant& grant : grants_) {
        if (grant.revoked) workers.at(grant.worker).released.push_back(grant.tenure);
        moves += grant.revoked ? 1 : 0;
      }
    }
    ADD_FAILURE() << "the plan keeps changing";
    return moves;
  }

  const std::vector<Grant>& grants() const { return grants_; }
  int load(const std::string& worker) const {
    return static_cast<int>(std::ranges::count(grants_, worker, &Grant::worker));
  }

 private:
  void expect_safe(const Grant& old, const std::vector<Grant>& next) const {
    if (!workers.contains(old.worker) || old.revoked) return;
    const auto same = std::ranges::find(next, old.tenure, &Grant::tenure);
    EXPECT_TRUE(same != next.end() && same->worker == old.worker)
        << "a task moved without a release";
  }

  std::vector<TaskId> tasks_;
  std::vector<Grant> grants_;
  std::int64_t epoch_ = 0;
};

TEST(Assignor, BalancesWithTheFewestMoves) {
  Random random(4);
  for (int task_count = 1; task_count <= 20; ++task_count) {
    Crew crew(task_count);
    for (int change = 0; change < 30; ++change) {
      const std::string name = std::to_string(random.below(6));
      const bool joins = !crew.workers.contains(name);
      if (!joins && crew.workers.size() == 1) continue;
      if (joins) {
        crew.workers[name];
      } else {
        crew.workers.erase(name);
      }
      const int share = task_count / static_cast<int>(crew.workers.size());
      EXPECT_EQ(crew.converge(), joins && crew.workers.size() > 1 ? share : 0);
      ASSERT_EQ(std::ssize(crew.grants()), task_count);
      for (const auto& [worker, report] : crew.workers) {
        EXPECT_TRUE(crew.load(worker) == share || crew.load(worker) == share + 1);
      }
    }
  }
}

TEST(Assignor, GivesATaskToTheWorkerThatHasItsState) {
  Crew crew(2);
  crew.workers = {{"a", {}}, {"b", {}}};
  crew.stored["b"] = {{0, 0}};
  crew.converge();
  EXPECT_EQ(crew.grants().front().worker, "b");
}

}  // namespace
}  // namespace weir
