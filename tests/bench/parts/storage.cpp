// The storage port on RocksDB.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>

#include "adapters/rocksdb/rocks_storage.hpp"
#include "bench/tool/datasets.hpp"

namespace weir::bench {
namespace {

constexpr std::int64_t keys = 200'000;
constexpr std::int64_t batch_size = 1000;

class ScratchDatabase {
 public:
  ScratchDatabase() = default;
  ~ScratchDatabase() {
    database_.reset();
    storage_.reset();
    std::filesystem::remove_all(directory_);
  }

  // Writes the next rows, and begins again after the last.
  void write_batch() {
    WriteBatch batch;
    for (std::int64_t count = 0; count < batch_size; ++count) {
      row(written_++ % keys, keys, record_);
      batch.add({Mutation::Kind::put, record_.key, record_.value});
    }
    database_->write_without_wal(std::move(batch), Flush::later);
  }

  bool get(BytesView key) { return database_->get(key, record_.value); }

 private:
  std::filesystem::path directory_ =
      std::filesystem::temp_directory_path() / ("weir-bench-" + std::to_string(getpid()));
  std::unique_ptr<Storage> storage_ = rocks::open_rocks_storage(directory_);
  std::unique_ptr<Database> database_ = storage_->open("0_0");
  Generated record_;
  std::int64_t written_ = 0;
};

void rocksdb_write(benchmark::State& state) {
  ScratchDatabase database;
  for ([[maybe_unused]] const auto iteration : state) database.write_batch();
  state.SetItemsProcessed(state.iterations() * batch_size);
}

void rocksdb_get(benchmark::State& state, std::string_view key_suffix) {
  ScratchDatabase database;
  for (std::int64_t count = 0; count < keys; count += batch_size) database.write_batch();
  std::vector<Bytes> wanted;
  Generated record;
  for (std::int64_t index = 0; index < keys; ++index) {
    event(index, keys, record);
    wanted.push_back(record.key.append(key_suffix));
  }
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(database.get(wanted[next++ % wanted.size()]));
}

BENCHMARK(rocksdb_write)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(rocksdb_get, present, "");
BENCHMARK_CAPTURE(rocksdb_get, absent, "?");

}  // namespace
}  // namespace weir::bench
