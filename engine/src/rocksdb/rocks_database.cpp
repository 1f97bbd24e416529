#include "rocksdb/rocks_database.hpp"

#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>
#include <utility>

namespace weir::rocks {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t block_cache_size = 128 * mebibyte;
constexpr std::size_t memtable_size = 16 * mebibyte;
constexpr std::size_t all_memtables_size = 256 * mebibyte;
constexpr double bloom_bits_per_key = 10;

void check(const rocksdb::Status& status, std::string_view action, const std::string& path) {
  if (status.ok()) return;
  const std::string message =
      fmt::format("cannot {} the database {}: {}", action, path, status.ToString());
  if (status.IsCorruption()) throw CorruptStorage(message);
  throw StorageError(message);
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
      : path_(db.GetName()), end_(std::max(from, to)), end_slice_(end_) {
    rocksdb::ReadOptions options;
    // Checked by RocksDB, the bound keeps it from wading through deleted keys beyond the range.
    options.iterate_upper_bound = &end_slice_;
    iterator_.reset(db.NewIterator(options));
    iterator_->Seek(from);
  }

  RocksCursor(const RocksCursor&) = delete;
  RocksCursor& operator=(const RocksCursor&) = delete;

  bool next() override {
    if (std::exchange(started_, true) && iterator_->Valid()) iterator_->Next();
    if (iterator_->Valid()) return true;
    check(iterator_->status(), "read", path_);
    return false;
  }

  BytesView key() const override { return iterator_->key().ToStringView(); }
  BytesView value() const override { return iterator_->value().ToStringView(); }

 private:
  const std::string& path_;
  const Bytes end_;
  const rocksdb::Slice end_slice_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
  bool started_ = false;
};

rocksdb::Status append(rocksdb::WriteBatch& batch, const Mutation& mutation) {
  switch (mutation.kind) {
    case Mutation::Kind::put:
      return batch.Put(mutation.key, mutation.operand);
    case Mutation::Kind::erase:
      return batch.Delete(mutation.key);
    case Mutation::Kind::erase_range:
      // RocksDB fails a write midway if a range ends before it starts.
      if (mutation.key < mutation.operand) return batch.DeleteRange(mutation.key, mutation.operand);
      break;
  }
  return rocksdb::Status::OK();
}

class RocksDatabase final : public Database {
 public:
  RocksDatabase(std::unique_ptr<rocksdb::DB> db, std::function<void()> on_close)
      : db_(std::move(db)), path_(db_->GetName()), on_close_(std::move(on_close)) {}

  ~RocksDatabase() override {
    db_.reset();
    on_close_();
  }

  RocksDatabase(const RocksDatabase&) = delete;
  RocksDatabase& operator=(const RocksDatabase&) = delete;

  bool get(BytesView key, Bytes& value) override {
    const rocksdb::Status status = db_->Get(read_options_, key, &value);
    if (status.IsNotFound()) return false;
    check(status, "read", path_);
    return true;
  }

  std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
    return std::make_unique<RocksCursor>(*db_, from, to);
  }

  void write(const WriteBatch& batch) override {
    rocksdb::WriteBatch encoded;
    for (const Mutation& mutation : batch) check(append(encoded, mutation), "write to", path_);
    // By default a write reaches the write-ahead log and the kernel, but not yet the disk.
    check(db_->Write(rocksdb::WriteOptions(), &encoded), "write to", path_);
  }

  void sync() override { check(db_->SyncWAL(), "sync", path_); }

 private:
  std::unique_ptr<rocksdb::DB> db_;
  const std::string path_;
  const rocksdb::ReadOptions read_options_;
  std::function<void()> on_close_;
};

rocksdb::CompressionType fastest_compression() {
  const auto& supported = rocksdb::GetSupportedCompressions();
  for (const auto type : {rocksdb::kLZ4Compression, rocksdb::kSnappyCompression}) {
    if (std::ranges::find(supported, type) != supported.end()) return type;
  }
  return rocksdb::kNoCompression;
}

}  // namespace

rocksdb::Options make_shared_options() {
  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(block_cache_size);
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(bloom_bits_per_key));

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.compression = fastest_compression();
  // Recovery stops at the first damaged batch, so what survives has no hole.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;

  options.write_buffer_size = memtable_size;
  options.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(all_memtables_size);
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;

  // An instance holds a database for each task, so what each costs while idle must be small.
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
  options.max_log_file_size = mebibyte;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::unique_ptr<Database> open_database(const rocksdb::Options& options, const std::string& path,
                                        std::function<void()> on_close) {
  return std::make_unique<RocksDatabase>(open_files(options, path), std::move(on_close));
}

}  // namespace weir::rocks
