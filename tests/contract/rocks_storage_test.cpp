// What only real files and processes can show.
#include "adapters/rocksdb/rocks_storage.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <random>

#include "contract/scratch_directory.hpp"

namespace weir::contract {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

void put(Database& database, const Bytes& key) {
  database.write({{Mutation::Kind::put, key, "value"}});
}

bool has(Database& database, BytesView key) {
  Bytes value;
  return database.get(key, value);
}

class RocksStorage : public testing::Test {
 protected:
  const fs::path& directory() const { return directory_; }
  std::unique_ptr<Storage> open() const { return rocks::open_rocks_storage(directory_); }

  // Reopening turns the write-ahead log into a table file.
  void make_database_with_a_table() const {
    put(*open()->open("db"), "key");
    open()->open("db");
  }

  fs::path file_named(std::string_view part) const {
    for (const auto& entry : fs::directory_iterator(directory_ / "db")) {
      if (entry.path().filename().string().find(part) != std::string::npos) return entry.path();
    }
    throw std::runtime_error("no file of the database is named " + std::string(part));
  }

  void expect_corrupt_until_removed() const {
    const auto storage = open();
    EXPECT_THROW(has(*storage->open("db"), "key"), CorruptStorage);
    storage->remove("db");
    EXPECT_FALSE(has(*storage->open("db"), "key"));
  }

 private:
  ScratchDirectory scratch_;
  fs::path directory_ = scratch_.path() / "not" / "yet";
};

// GoogleTest runs suites with this suffix first, while the process has no threads to lose in a
// fork.
using RocksStorageDeathTest = RocksStorage;

TEST_F(RocksStorage, ACursorTellsHowManyTombstonesItPassed) {
  const auto storage = open();
  const auto database = storage->open("db");
  for (const char* key : {"a", "b", "c", "d", "e"}) put(*database, key);
  for (const char* key : {"a", "b", "e"}) database->write({{Mutation::Kind::erase, key}});
  const auto cursor = database->scan("a", "z");
  std::vector<std::size_t> passed;
  for (bool more = true; more; passed.push_back(cursor->tombstones_passed())) more = cursor->next();
  EXPECT_THAT(passed, ElementsAre(2, 0, 1));
}

// With a range tombstone for each commit, every read would cost more than the last.
TEST_F(RocksStorage, RangeTombstonesDoNotPileUpInTheMemtable) {
  const auto storage = open();
  auto database = storage->open("db");
  for (int range = 0; range < 64; ++range)
    database->write({{Mutation::Kind::erase_range, "a", "b" + std::to_string(range)}});
  // A flush begins with a new write-ahead log.
  EXPECT_TRUE(std::ranges::any_of(fs::directory_iterator(directory() / "db"), [](const auto& file) {
    std::error_code gone;
    return file.path().extension() == ".log" && file.file_size(gone) == 0;
  }));
}

TEST_F(RocksStorageDeathTest, AKilledProcessLosesOnlyTheLatestOfItsWritesWithNoLog) {
  const auto write_and_die = [&] {
    const auto storage = open();
    const auto database = storage->open("db");
    database->write_without_wal({{Mutation::Kind::put, "flushed", ""}}, Flush::now);
    database->write_without_wal({{Mutation::Kind::put, "in the middle", ""}}, Flush::later);
    put(*database, "logged");
    database->write_without_wal({{Mutation::Kind::put, "last", ""}}, Flush::later);
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), testing::KilledBySignal(SIGKILL), "");

  const auto storage = open();
  const auto database = storage->open("db");
  for (const char* key : {"flushed", "in the middle", "logged"}) EXPECT_TRUE(has(*database, key));
  EXPECT_FALSE(has(*database, "last"));
}

TEST_F(RocksStorageDeathTest, AWriteThatFailsInTheBackgroundFailsEveryLaterCall) {
  const auto overfill = [&] {
    const auto storage = open();
    const auto database = storage->open("db");
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit room{1 << 20, 1 << 20};
    setrlimit(RLIMIT_FSIZE, &room);
    database->write_without_wal({{Mutation::Kind::put, "large", Bytes(8 << 20, 'x')}},
                                Flush::later);
    int failures = 0;
    for (int call = 0; call < 2; ++call) {
      try {
        has(*database, "large");
      } catch (const StorageError&) {
        ++failures;
      }
    }
    std::_Exit(failures);
  };
  EXPECT_EXIT(overfill(), testing::ExitedWithCode(2), "");
}

TEST_F(RocksStorageDeathTest, AKilledProcessKeepsItsWritesAndLosesItsLock) {
  const auto write_and_die = [&] {
    const auto storage = open();
    const auto database = storage->open("db");
    put(*database, "unsynced");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), testing::KilledBySignal(SIGKILL), "");

  EXPECT_TRUE(has(*open()->open("db"), "unsynced"));
}

// As the simulator's full disk does.
TEST_F(RocksStorageDeathTest, AWriteWithNoRoomThrowsAndLeavesWhatWasThere) {
  const auto overfill = [&] {
    const auto storage = open();
    const auto database = storage->open("db");
    put(*database, "before");
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit room{1 << 20, 1 << 20};
    setrlimit(RLIMIT_FSIZE, &room);
    try {
      database->write({{Mutation::Kind::put, "small", "value"},
                       {Mutation::Kind::put, "large", Bytes(2 << 20, 'x')}});
    } catch (const StorageError&) {
      std::_Exit(7);
    }
  };
  EXPECT_EXIT(overfill(), testing::ExitedWithCode(7), "");

  const auto storage = open();
  const auto database = storage->open("db");
  EXPECT_TRUE(has(*database, "before"));
  EXPECT_FALSE(has(*database, "small"));
}

TEST_F(RocksStorage, ADirectoryServesOneInstanceAtATime) {
  auto first = open();
  EXPECT_THAT([&] { open(); }, ThrowsMessage<StorageError>(HasSubstr("is locked")));
  first.reset();
  EXPECT_NO_THROW(open());
}

TEST_F(RocksStorage, ADirectoryThatCannotBeMadeIsNamed) {
  fs::create_directories(directory().parent_path());
  std::ofstream(directory()) << "a file";

  EXPECT_THAT([&] { open(); }, ThrowsMessage<StorageError>(HasSubstr(directory().string())));
}

TEST_F(RocksStorage, NamesStayInsideTheDirectory) {
  const auto storage = open();
  for (const char* name : {"", "..", "../beside", "a/b", ".lock"}) {
    EXPECT_THROW(storage->open(name), StorageError) << name;
    EXPECT_THROW(storage->remove(name), StorageError) << name;
  }
}

TEST_F(RocksStorage, OtherFilesAndFoldersAreNotListed) {
  const auto storage = open();
  storage->open("db");
  fs::create_directory(directory() / "lost+found");
  std::ofstream(directory() / "notes") << "a file";

  EXPECT_THAT(storage->list(), ElementsAre("db"));
}

TEST_F(RocksStorage, ADamagedTableIsCorruption) {
  make_database_with_a_table();
  std::fstream(file_named(".sst"), std::ios::in | std::ios::out) << "damage";
  expect_corrupt_until_removed();
}

TEST_F(RocksStorage, DamageThatAReadFoundIsRememberedAtTheNextOpening) {
  make_database_with_a_table();
  std::fstream(file_named(".sst"), std::ios::in | std::ios::out) << "damage";
  const auto storage = open();
  auto database = storage->open("db");
  EXPECT_THROW(has(*database, "key"), CorruptStorage);
  database.reset();
  EXPECT_THROW(storage->open("db"), CorruptStorage);
}

TEST_F(RocksStorage, ADirectoryOfANewerFormatIsRefusedByName) {
  open()->identity("first");
  std::ofstream(directory() / ".identity") << "2 first\n";
  EXPECT_THAT([&] { open(); }, ThrowsMessage<StorageError>(HasSubstr("has format 2")));
}

TEST_F(RocksStorage, OneBudgetBoundsAllDatabasesEvenIdleOnes) {
  constexpr std::size_t budget = 8 << 20;
  const auto storage = rocks::open_rocks_storage(directory(), budget);
  std::vector<std::unique_ptr<Database>> databases;
  // Each takes less than a memtable, and then stays idle.
  for (int number = 0; number < 32; ++number) {
    Database& database = *databases.emplace_back(storage->open(std::to_string(number)));
    WriteBatch batch;
    for (int key = 0; key < 700; ++key)
      batch.add({Mutation::Kind::put, std::to_string(key), Bytes(1000, 'x')});
    database.write(batch);
    for (const Mutation& written : batch.mutations()) ASSERT_TRUE(has(database, written.key));
    ASSERT_LE(storage->memory_bytes(), budget) << number;
  }
  EXPECT_GT(storage->memory_bytes(), budget / 4);
  EXPECT_GT(databases.front()->approximate_bytes("", "z"), 0U);
  EXPECT_GT(storage->disk_bytes(), 0U);
}

TEST_F(RocksStorage, TheBlockCacheGrowsWithTheIndexesAndNotWithTheData) {
  constexpr int rows = 5'000;
  const auto memory_after_reading = [&](std::size_t key_prefix_bytes, std::size_t value_bytes) {
    const auto storage = rocks::open_rocks_storage(directory());
    const auto database = storage->open(std::to_string(value_bytes));
    const Bytes prefix(key_prefix_bytes, 'k');
    WriteBatch batch;
    for (int row = 0; row < rows; ++row)
      batch.add({Mutation::Kind::put, std::to_string(row), Bytes(value_bytes, 'v')}, prefix);
    database->write_without_wal(std::move(batch), Flush::now);
    for (int row = 0; row < rows; ++row) EXPECT_TRUE(has(*database, prefix + std::to_string(row)));
    return storage->memory_bytes();
  };
  // Each has 25 MB, in a block for each row. An index has the prefix of each block's key.
  EXPECT_LT(memory_after_reading(0, 5'000), 9U << 20);
  EXPECT_GT(memory_after_reading(5'000, 0), 25'000'000U);
}

// Two sorted runs, as from two stores, which are large enough for a budget of 4 MiB to load in
// bulk.
WriteBatch large_batch(std::mt19937& random, std::map<Bytes, Bytes>& model) {
  WriteBatch batch;
  for (int run = 0; run < 2; ++run) {
    for (auto key = 1'000 + (random() % 8); key < 9'000; key += random() % 8) {
      const Bytes name = std::to_string(key);
      if (random() % 4 == 0) {
        batch.add({Mutation::Kind::erase, name});
        model.erase(name);
      } else {
        model[name] = std::to_string(random()) + Bytes(20, 'x');
        batch.add({Mutation::Kind::put, name, model[name]});
      }
    }
  }
  return batch;
}

TEST_F(RocksStorage, LargeBatchesKeepTheirOrderAmongSmallOnes) {
  const auto storage = rocks::open_rocks_storage(directory(), 4 << 20);
  auto database = storage->open("db");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::map<Bytes, Bytes> model;
  database->write(large_batch(random, model));
  ASSERT_EQ(fs::file_size(file_named(".log")), 0U) << "it was not loaded in bulk";
  // As after a crash in the middle of that load.
  fs::create_hard_link(file_named(".sst"), directory() / "db" / "bulk-load");

  for (int round = 0; round < 12; ++round) {
    for (int count = 0; count < 50; ++count) {
      const Bytes key = std::to_string(1'000 + (random() % 8'000));
      put(*database, key);
      model[key] = "value";
    }
    if (round % 3 != 2) database->write(large_batch(random, model));
    if (round % 4 == 3) {
      database.reset();
      database = storage->open("db");
    }
    for (int key = 1'000; key < 9'000; ++key) {
      Bytes value;
      ASSERT_EQ(database->get(std::to_string(key), value), model.contains(std::to_string(key)));
      ASSERT_TRUE(value.empty() || value == model[std::to_string(key)]) << round << ' ' << key;
    }
  }
}

TEST_F(RocksStorage, KeysThatShareLongPrefixesKeepTheirLastValues) {
  const auto storage = rocks::open_rocks_storage(directory(), 4 << 20);
  const auto database = storage->open("db");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::map<Bytes, Bytes> model;
  WriteBatch batch;
  for (int count = 0; count < 20'000; ++count) {
    Bytes key(random() % 24, '\0');
    for (auto more = random() % 5; more > 0; --more) key += "\0\1\x7f\x80\xff"[random() % 5];
    batch.add({Mutation::Kind::put, key, model[key] = std::to_string(count)});
  }
  // A bulk load fails unless its keys are in order.
  database->write(batch);
  ASSERT_EQ(fs::file_size(file_named(".log")), 0U) << "it was not loaded in bulk";
  std::map<Bytes, Bytes> found;
  for (const auto cursor = database->scan("", Bytes(5, '\xff')); cursor->next();)
    found.emplace(cursor->key(), cursor->value());
  EXPECT_EQ(found, model);
}

TEST_F(RocksStorage, SmallCheckpointsMakeNoTableFiles) {
  const auto storage = rocks::open_rocks_storage(directory(), 4 << 20);
  auto database = storage->open("db");
  for (const char* value : {"1", "2", "3"}) {
    database->write_without_wal({{Mutation::Kind::put, "key", value}}, Flush::in_background);
    database->sync();
  }
  for (const auto& file : fs::directory_iterator(directory() / "db"))
    EXPECT_NE(file.path().extension(), ".sst");
  database.reset();
  Bytes value;
  EXPECT_TRUE(storage->open("db")->get("key", value));
  EXPECT_EQ(value, "3");
}

TEST_F(RocksStorage, AMissingTableIsCorruption) {
  make_database_with_a_table();
  fs::remove(file_named(".sst"));
  expect_corrupt_until_removed();
}

TEST_F(RocksStorage, AMissingManifestIsCorruption) {
  make_database_with_a_table();
  fs::remove(file_named("MANIFEST"));
  expect_corrupt_until_removed();
}

TEST_F(RocksStorage, AMissingPointerToTheManifestIsCorruption) {
  make_database_with_a_table();
  fs::remove(file_named("CURRENT"));
  expect_corrupt_until_removed();
}

TEST_F(RocksStorage, ATornLogLosesOnlyItsLastBatch) {
  {
    const auto storage = open();
    const auto database = storage->open("db");
    put(*database, "first");
    database->write({{Mutation::Kind::put, "second", ""}, {Mutation::Kind::put, "third", ""}});
  }
  fs::resize_file(file_named(".log"), fs::file_size(file_named(".log")) - 1);

  const auto storage = open();
  const auto database = storage->open("db");
  EXPECT_TRUE(has(*database, "first"));
  EXPECT_FALSE(has(*database, "second"));
}

}  // namespace
}  // namespace weir::contract
