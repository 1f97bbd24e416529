#include "disk/disk.hpp"

#include <gmock/gmock.h>

#include <set>

namespace weir::disk {
namespace {

// Writes batch i as {"key" = i, "i" = ""}, syncs after the second of five, and crashes. Returns the
// value that is left, after checking that it agrees with the other keys.
std::string after_crash(DiskFate fate, std::uint64_t seed, bool with_wal = true) {
  const auto disk = disk::make_memory_disk();
  {
    const auto storage = disk->mount();
    const auto database = storage->open("db");
    for (const char* i : {"1", "2", "3", "4", "5"}) {
      WriteBatch batch{{Mutation::Kind::put, "key", i}, {Mutation::Kind::put, i, ""}};
      if (with_wal) {
        database->write(batch);
      } else {
        database->write_without_wal(std::move(batch),
                                    *i == '3' ? Flush::in_background : Flush::later);
      }
      if (*i == '2') database->sync();
    }
    disk->cut();
    database->write({{Mutation::Kind::put, "key", "after the kill"}});
    database->sync();
  }
  Random random(seed);
  disk->suffer(fate, random);

  const auto storage = disk->mount();
  const auto database = storage->open("db");
  Bytes value = "0";
  database->get("key", value);
  int others = 0;
  for (const auto cursor = database->scan("0", "9"); cursor->next();) ++others;
  EXPECT_EQ(std::to_string(others), value);
  return value;
}

TEST(SimulatedDisk, AKillKeepsWhatWasWrittenBeforeIt) {
  EXPECT_EQ(after_crash(DiskFate::kept, 0), "5");
}

TEST(SimulatedDisk, WithNoWriteAheadLogAKillTakesWholeBatchesBackToTheLastFlush) {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 30; ++seed)
    outcomes.insert(after_crash(DiskFate::kept, seed, false));
  EXPECT_THAT(outcomes, testing::ElementsAre("3", "4", "5"));
}

TEST(SimulatedDisk, ALostDiskIsEmpty) { EXPECT_EQ(after_crash(DiskFate::lost, 0), "0"); }

TEST(SimulatedDisk, APowerFailureTakesWholeBatchesBackToTheLastSync) {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 30; ++seed)
    outcomes.insert(after_crash(DiskFate::unsynced_lost, seed));
  EXPECT_THAT(outcomes, testing::ElementsAre("2", "3", "4"));
}

}  // namespace
}  // namespace weir::disk
