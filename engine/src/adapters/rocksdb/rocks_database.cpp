#include "adapters/rocksdb/rocks_database.hpp"

#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <system_error>
#include <utility>

#include "adapters/rocksdb/bulk_load.hpp"
#include "adapters/rocksdb/open_files.hpp"
#include "adapters/rocksdb/small_ranges.hpp"
#include "base/private_files.hpp"

namespace weir::rocks {
namespace {

// A file that remembers damage, since RocksDB opens a database whose damage is in a block that it
// has not read yet.
std::string damage_mark(const std::string& path) { return path + "/DAMAGED"; }

void check(const rocksdb::Status& status, std::string_view action, const std::string& path) {
  if (status.ok()) return;
  const std::string message =
      fmt::format("cannot {} the database {}: {}", action, path, status.ToString());
  // RocksDB has no code for this, and can report it as damage.
  if (message.find(std::make_error_code(std::errc::too_many_files_open).message()) !=
      std::string::npos)
    throw StorageError(message + ". " + open_file_advice());
  if (!status.IsCorruption()) throw StorageError(message);
  try {
    write_private_file(damage_mark(path), message + '\n');
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the damage is then found again
  }
  throw CorruptStorage(message);
}

std::unique_ptr<rocksdb::DB> open_files(const rocksdb::Options& options, const std::string& path) {
  std::unique_ptr<rocksdb::DB> db;
#if ROCKSDB_MAJOR >= 10
  const rocksdb::Status status = rocksdb::DB::Open(options, path, &db);
#else
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, path, &opened);
  db.reset(opened);
#endif
  // A new database is created, so a file that is missing is one that the others refer to.
  const bool lost_a_file = status.IsPathNotFound() || status.IsNotFound();
  check(lost_a_file ? rocksdb::Status::Corruption(status.ToString()) : status, "open", path);
  return db;
}

class RocksCursor final : public Cursor {
 public:
  RocksCursor(rocksdb::DB& db, BytesView from, BytesView to)
      : path_(db.GetName()), from_(from), end_(std::max(from, to)), end_slice_(end_) {
    rocksdb::ReadOptions options;
    // Checked by RocksDB, the bound keeps it from wading through deleted keys beyond the range.
    options.iterate_upper_bound = &end_slice_;
    iterator_.reset(db.NewIterator(options));
  }

  RocksCursor(const RocksCursor&) = delete;
  RocksCursor& operator=(const RocksCursor&) = delete;

  bool next() override {
    // RocksDB counts for each thread, and only on request.
    const rocksdb::PerfLevel level = rocksdb::GetPerfLevel();
    rocksdb::SetPerfLevel(rocksdb::PerfLevel::kEnableCount);
    const std::uint64_t before = rocksdb::get_perf_context()->internal_delete_skipped_count;
    if (!std::exchange(started_, true)) {
      iterator_->Seek(from_);
    } else if (iterator_->Valid()) {
      iterator_->Next();
    }
    tombstones_ = rocksdb::get_perf_context()->internal_delete_skipped_count - before;
    rocksdb::SetPerfLevel(level);
    if (iterator_->Valid()) return true;
    check(iterator_->status(), "read", path_);
    return false;
  }

  BytesView key() const override { return iterator_->key().ToStringView(); }
  BytesView value() const override { return iterator_->value().ToStringView(); }
  std::size_t tombstones_passed() const override { return tombstones_; }

 private:
  const std::string& path_;
  const Bytes from_;
  const Bytes end_;
  const rocksdb::Slice end_slice_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
  bool started_ = false;
  std::size_t tombstones_ = 0;
};

rocksdb::Status append(rocksdb::WriteBatch& batch, const Mutation& mutation) {
  switch (mutation.kind) {
    case Mutation::Kind::put:
      return batch.Put(mutation.key, mutation.operand);
    case Mutation::Kind::erase:
      return batch.Delete(mutation.key);
    case Mutation::Kind::erase_range:
      return batch.DeleteRange(mutation.key, mutation.operand);
  }
  return rocksdb::Status::OK();
}

class RocksDatabase final : public Database {
 public:
  RocksDatabase(std::unique_ptr<rocksdb::DB> db, MemoryBudget& budget,
                std::function<void()> on_close)
      : db_(std::move(db)),
        path_(db_->GetName()),
        budget_(budget),
        rows_(budget.add(*db_)),
        on_close_(std::move(on_close)) {}

  ~RocksDatabase() override {
    budget_.remove(*db_);
    db_.reset();
    on_close_();
  }

  bool get(BytesView key, Bytes& value) override {
    reads_.fetch_add(1, std::memory_order_relaxed);
    if (get_cached(key, value)) return true;
    const rocksdb::Status status = db_->Get(read_options_, key, &value);
    if (status.IsNotFound()) return false;
    check(status, "read", path_);
    rows_.lock()->put(key, value, true);
    return true;
  }

  std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
    return std::make_unique<RocksCursor>(*db_, from, to);
  }

  void write(const WriteBatch& asked) override {
    const std::optional<WriteBatch> expanded = expand_small_ranges(asked, *this);
    const WriteBatch& batch = expanded ? *expanded : asked;
    const std::optional<rocksdb::Status> loaded = try_bulk_load(*db_, budget_.options(), batch);
    const rocksdb::Status status = loaded ? *loaded : write_to_memtable(batch);
    if (!status.ok()) rows_.lock()->clear();
    check(status, "write to", path_);
    // Rows that are mostly just written or scanned, as in a restore, would fill the cache in vain.
    write_to_cache(batch, 2 * reads_.exchange(0) >= batch.size());
    budget_.throttle_writes();
  }

  void sync() override { check(db_->SyncWAL(), "sync", path_); }

  std::uint64_t approximate_bytes(BytesView from, BytesView to) override {
    const rocksdb::Range range(from, to);
    rocksdb::SizeApproximationOptions options;
    options.include_memtables = true;
    std::uint64_t bytes = 0;
    return db_->GetApproximateSizes(options, db_->DefaultColumnFamily(), &range, 1, &bytes).ok()
               ? bytes
               : 0;
  }

 private:
  bool get_cached(BytesView key, Bytes& value) {
    const auto rows = rows_.lock();
    const std::optional<BytesView> cached = rows->find(key);
    if (cached) value = *cached;
    return cached.has_value();
  }

  rocksdb::Status write_to_memtable(const WriteBatch& batch) {
    rocksdb::WriteBatch encoded;
    for (const Mutation& mutation : batch) check(append(encoded, mutation), "write to", path_);
    // By default a write reaches the write-ahead log and the kernel, but not yet the disk.
    return db_->Write(rocksdb::WriteOptions(), &encoded);
  }

  void write_to_cache(const WriteBatch& batch, bool admit) {
    const auto rows = rows_.lock();
    for (const auto& [kind, key, operand] : batch) {
      if (kind == Mutation::Kind::put) {
        rows->put(key, operand, admit);
      } else if (kind == Mutation::Kind::erase) {
        rows->erase(key);
      } else {
        rows->erase_range(key, operand);
      }
    }
  }

  std::unique_ptr<rocksdb::DB> db_;
  const std::string path_;
  MemoryBudget& budget_;
  Guarded<RowCache>& rows_;
  // The number of reads since the last write.
  std::atomic<std::size_t> reads_ = 0;
  const rocksdb::ReadOptions read_options_;
  std::function<void()> on_close_;
};

}  // namespace

std::unique_ptr<Database> open_database(MemoryBudget& budget, const std::string& path,
                                        std::function<void()> on_close) {
  if (std::error_code unreadable; std::filesystem::exists(damage_mark(path), unreadable))
    throw CorruptStorage(fmt::format("the database {} was found to be damaged", path));
  return std::make_unique<RocksDatabase>(open_files(budget.options(), path), budget,
                                         std::move(on_close));
}

}  // namespace weir::rocks
