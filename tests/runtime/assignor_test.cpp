#include "coordination/assignor.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "weir/random.hpp"

namespace weir {
namespace {

using namespace testing;

// Instances that do as the plan says. Each is named as its disk is.
class Crew {
 public:
  explicit Crew(int task_count,
                coordination::Statefulness state = coordination::Statefulness::logged) {
    for (int i = 0; i < task_count; ++i) now.tasks[{i % 2, i / 2}] = state;
    now.max_warmups = 2;
  }

  coordination::Situation now;
  shared::Plan plan;
  bool standbys_catch_up = true;

  void join(const std::string& name, int workers = 1, std::vector<TaskId> stored = {}) {
    shared::Report& report =
        now.instances[name] = {.stored = std::move(stored), .location = {name}};
    for (int i = 0; i < workers; ++i)
      report.workers.push_back({name + "-" + std::to_string(i) + "-" + std::to_string(++lives_)});
  }

  // Returns how many tasks were taken from live workers.
  int converge() {
    int moves = 0;
    for (int round = 0; round < 100; ++round) {
      shared::Plan next = coordination::assign(now, plan, plan.version + 1);
      for (const shared::Grant& old : plan.grants) expect_safe(old, next);
      ++plan.version;
      if (next == plan) return moves;
      plan = std::move(next);
      moves += obey();
    }
    ADD_FAILURE() << "the plan keeps changing";
    return moves;
  }

  std::string owner(TaskId task) const {
    const auto grant = std::ranges::find(
        plan.grants, task, [](const shared::Grant& each) { return each.task_epoch.task; });
    return grant == plan.grants.end() ? "" : std::string(shared::instance_of(grant->worker));
  }
  int load(const std::string& worker_or_instance) const {
    return static_cast<int>(std::ranges::count_if(plan.grants, [&](const shared::Grant& grant) {
      return grant.worker == worker_or_instance ||
             shared::instance_of(grant.worker) == worker_or_instance;
    }));
  }

 private:
  shared::WorkerReport* worker(const std::string& name) {
    for (auto& [instance, report] : now.instances) {
      const auto found = std::ranges::find(report.workers, name, &shared::WorkerReport::name);
      if (found != report.workers.end()) return &*found;
    }
    return nullptr;
  }

  int obey() {
    int released = 0;
    for (const shared::Grant& grant : plan.grants) {
      if (!grant.revoked) continue;
      worker(grant.worker)->released.push_back(grant.task_epoch);
      ++released;
    }
    for (auto& [name, report] : now.instances) report.caught_up.clear();
    for (const shared::Standby& standby : plan.standbys) {
      EXPECT_NE(standby.instance, owner(standby.task));
      if (standbys_catch_up) now.instances.at(standby.instance).caught_up.push_back(standby.task);
    }
    return released;
  }

  void expect_safe(const shared::Grant& old, const shared::Plan& next) {
    if (worker(old.worker) == nullptr || old.revoked) return;
    const auto same = std::ranges::find(next.grants, old.task_epoch, &shared::Grant::task_epoch);
    EXPECT_TRUE(same != next.grants.end() && same->worker == old.worker)
        << "a task moved without a release";
  }

  int lives_ = 0;
};

TEST(Assignor, HasWritersNamedOnlyOnceEveryInstanceKnowsTheHeader) {
  Crew crew(2);
  crew.join("new");
  crew.join("old");
  crew.now.instances["new"].reads_writers = true;
  crew.converge();
  EXPECT_FALSE(crew.plan.reads_writers);
  crew.now.instances.erase("old");
  crew.converge();
  EXPECT_TRUE(shared::decode_plan(shared::encode(crew.plan)).reads_writers);
}

TEST(Assignor, BalancesWithTheFewestMoves) {
  Random random(4);
  for (int task_count = 1; task_count <= 20; ++task_count) {
    Crew crew(task_count);
    for (int change = 0; change < 30; ++change) {
      const std::string name = std::to_string(random.below(6));
      const bool joins = !crew.now.instances.contains(name);
      if (!joins && crew.now.instances.size() == 1) continue;
      if (joins) {
        crew.join(name);
      } else {
        crew.now.instances.erase(name);
      }
      const int share = task_count / static_cast<int>(crew.now.instances.size());
      EXPECT_EQ(crew.converge(), joins && crew.now.instances.size() > 1 ? share : 0);
      ASSERT_EQ(std::ssize(crew.plan.grants), task_count);
      for (const auto& [instance, report] : crew.now.instances)
        EXPECT_THAT(crew.load(instance), AnyOf(share, share + 1));
    }
  }
}

TEST(Assignor, AnyMixOfThreadsAndStandbysEndsBalanced) {
  Random random(5);
  for (int task_count = 1; task_count <= 24; ++task_count) {
    Crew crew(task_count);
    crew.now.standby_replicas = random.below(3);
    crew.now.max_warmups = random.below(3);
    for (int change = 0; change < 20; ++change) {
      const std::string name = std::to_string(random.below(5));
      if (crew.now.instances.erase(name) == 0 || crew.now.instances.empty() || random.one_in(3))
        crew.join(name, static_cast<int>(random.between(1, 3)));
      crew.converge();

      std::vector<int> loads;
      for (const auto& [instance, report] : crew.now.instances) {
        for (const shared::WorkerReport& worker : report.workers)
          loads.push_back(crew.load(worker.name));
      }
      ASSERT_EQ(std::ssize(crew.plan.grants), task_count);
      EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), 1);
      EXPECT_EQ(crew.plan.standbys.size(),
                crew.plan.grants.size() *
                    std::min(crew.now.standby_replicas, crew.now.instances.size() - 1));
    }
  }
}

TEST(Assignor, FewTasksAreSpreadOverInstancesBeforeThreads) {
  Crew crew(2);
  crew.join("a", 4);
  crew.converge();
  crew.join("b", 4);
  EXPECT_EQ(crew.converge(), 1);
  EXPECT_EQ(crew.load("b"), 1);
}

TEST(Assignor, EachSubtopologyIsSpread) {
  Crew crew(4);
  crew.join("a");
  crew.converge();
  crew.join("b");
  crew.converge();
  EXPECT_NE(crew.owner({0, 0}), crew.owner({0, 1}));
}

TEST(Assignor, GivesATaskToTheWorkerThatHasItsState) {
  Crew crew(2);
  crew.join("a");
  crew.join("b", 1, {{0, 0}});
  crew.converge();
  EXPECT_EQ(crew.owner({0, 0}), "b");
}

TEST(Assignor, ATaskStaysUntilItsSuccessorIsWarm) {
  Crew crew(10);
  crew.join("a");
  crew.converge();
  crew.standbys_catch_up = false;
  crew.join("b");
  EXPECT_EQ(crew.converge(), 0);
  EXPECT_THAT(crew.plan.standbys, ElementsAre(Field(&shared::Standby::instance, "b"),
                                              Field(&shared::Standby::instance, "b")));

  crew.now.instances.erase("b");
  EXPECT_EQ(crew.converge(), 0);
  EXPECT_THAT(crew.plan.standbys, IsEmpty());
  EXPECT_THAT(crew.plan.grants, Each(Field(&shared::Grant::successor, "")));
}

TEST(Assignor, AStatelessTaskNeedsNoWarmUpAndWaitsForNobody) {
  Crew crew(2, coordination::Statefulness::stateless);
  crew.now.restart_delay = Duration(100);
  crew.standbys_catch_up = false;
  crew.join("a");
  crew.converge();
  crew.join("b");
  EXPECT_EQ(crew.converge(), 1);
  crew.now.instances.erase("a");
  crew.converge();
  EXPECT_EQ(crew.load("b"), 2);
}

TEST(Assignor, AFailedTaskGoesToItsStandbyWhateverTheLoads) {
  Crew crew(9);
  crew.now.standby_replicas = 1;
  for (const char* name : {"a", "b", "c", "d"}) {
    crew.join(name);
    crew.converge();
  }
  const shared::Plan before = crew.plan;
  crew.now.instances.erase("a");
  const shared::Plan after = coordination::assign(crew.now, before, before.version + 1);
  for (std::size_t i = 0; i < before.grants.size(); ++i) {
    if (shared::instance_of(before.grants[i].worker) != "a") continue;
    EXPECT_THAT(before.standbys, Contains(shared::Standby{
                                     before.grants[i].task_epoch.task,
                                     std::string(shared::instance_of(after.grants[i].worker))}));
  }
}

TEST(Assignor, TasksWaitForTheirDiskAndNoLonger) {
  Crew crew(4);
  crew.now.restart_delay = Duration(100);
  crew.join("a");
  crew.join("b");
  crew.converge();
  const std::string first_owner = crew.owner({0, 0});

  crew.now.instances.erase(first_owner);
  crew.converge();
  crew.now.wall_clock = 99;
  EXPECT_EQ(crew.converge(), 0);
  EXPECT_THAT(crew.plan.reservations, SizeIs(2));
  crew.join(first_owner);
  EXPECT_EQ(crew.converge(), 0);
  EXPECT_EQ(crew.owner({0, 0}), first_owner);

  crew.now.instances.erase(first_owner);
  crew.converge();
  crew.now.wall_clock = 199;
  crew.converge();
  EXPECT_THAT(crew.plan.grants, SizeIs(4));
  EXPECT_THAT(crew.plan.reservations, IsEmpty());
}

}  // namespace
}  // namespace weir
