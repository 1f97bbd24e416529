#include "adapters/rocksdb/bulk_load.hpp"

#include <rocksdb/metadata.h>
#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace weir::rocks {
namespace {

using Order = std::vector<const Mutation*>;

// Files much smaller than a memtable's would have the tables below them compacted too often.
bool is_large(const WriteBatch& batch, const rocksdb::Options& options) {
  constexpr std::size_t memtable_overhead = 24;
  std::size_t bytes = 0;
  for (const Mutation& mutation : batch)
    bytes += memtable_overhead + mutation.key.size() + mutation.operand.size();
  return bytes >= options.write_buffer_size / 4;
}

// Only a write to a memtable is stalled for compaction, so a bulk load could outrun it.
bool compaction_is_behind(rocksdb::DB& db, const rocksdb::Options& options) {
  rocksdb::ColumnFamilyMetaData files;
  db.GetColumnFamilyMetaData(&files);
  return std::ssize(files.levels.front().files) >= options.level0_slowdown_writes_trigger;
}

// Equal keys stay in the batch's order. Each store's part comes sorted, so there are few runs to
// merge; with many, or with a range to erase, this gives nothing.
Order in_key_order(const WriteBatch& batch) {
  constexpr int most_runs = 32;
  const auto by_key = [](const Mutation* a, const Mutation* b) { return a->key < b->key; };
  Order order;
  order.reserve(batch.size());
  for (const Mutation& mutation : batch) {
    if (mutation.kind == Mutation::Kind::erase_range) return {};
    order.push_back(&mutation);
  }
  int runs = 0;
  for (auto merged = order.begin(); merged != order.end();) {
    if (++runs > most_runs) return {};
    const auto run_end = std::is_sorted_until(merged, order.end(), by_key);
    std::inplace_merge(order.begin(), merged, run_end, by_key);
    merged = run_end;
  }
  return order;
}

rocksdb::Status write_table(const Order& order, rocksdb::Options options, const std::string& file) {
  // A file left by a crash may be a hard link to a table in use, and must not be overwritten.
  std::error_code error;
  std::filesystem::remove(file, error);
  if (error) return rocksdb::Status::IOError(file, error.message());

  // The writer would compress as for the last level, but the file mostly lands in the first.
  options.compression_per_level.resize(1);
  rocksdb::SstFileWriter writer(rocksdb::EnvOptions(), options, nullptr,
                                /*invalidate_page_cache=*/false);
  rocksdb::Status status = writer.Open(file);
  for (std::size_t i = 0; status.ok() && i < order.size(); ++i) {
    const Mutation& mutation = *order[i];
    if (i + 1 < order.size() && order[i + 1]->key == mutation.key) continue;
    status = mutation.kind == Mutation::Kind::put ? writer.Put(mutation.key, mutation.operand)
                                                  : writer.Delete(mutation.key);
  }
  return status.ok() ? writer.Finish() : status;
}

}  // namespace

std::optional<rocksdb::Status> try_bulk_load(rocksdb::DB& db, const rocksdb::Options& options,
                                             const WriteBatch& batch) {
  if (!is_large(batch, options) || compaction_is_behind(db, options)) return std::nullopt;
  const Order order = in_key_order(batch);
  if (order.empty()) return std::nullopt;

  const std::string file = db.GetName() + "/bulk-load";
  rocksdb::Status status = write_table(order, options, file);
  // The file is on the disk at once, so a power failure must not lose the batches before it.
  if (status.ok()) status = db.SyncWAL();
  rocksdb::IngestExternalFileOptions ingestion;
  ingestion.move_files = true;
  return status.ok() ? db.IngestExternalFile({file}, ingestion) : status;
}

}  // namespace weir::rocks
