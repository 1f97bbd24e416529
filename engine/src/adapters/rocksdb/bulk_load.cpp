#include "adapters/rocksdb/bulk_load.hpp"

#include <rocksdb/metadata.h>
#include <rocksdb/sst_file_writer.h>

#include <filesystem>

namespace weir::rocks {
namespace {

// Files much smaller than a memtable's would have the tables below them compacted too often.
bool is_large(const WriteBatch& batch, const rocksdb::Options& options) {
  constexpr std::size_t memtable_overhead = 24;
  return batch.bytes() + (batch.size() * memtable_overhead) >= options.write_buffer_size / 4;
}

// Only a write to a memtable is stalled for compaction, so a bulk load could outrun it.
bool compaction_is_behind(rocksdb::DB& db, const rocksdb::Options& options) {
  rocksdb::ColumnFamilyMetaData files;
  db.GetColumnFamilyMetaData(&files);
  return std::ssize(files.levels.front().files) >= options.level0_slowdown_writes_trigger;
}

rocksdb::Status write_table(const SortedBatch& batch, rocksdb::Options options,
                            const std::string& file) {
  // A file left by a crash may be a hard link to a table in use, and must not be overwritten.
  std::error_code error;
  std::filesystem::remove(file, error);
  if (error) return rocksdb::Status::IOError(file, error.message());

  // The writer would compress as for the last level, but the file mostly lands in the first.
  options.compression_per_level.resize(1);
  rocksdb::SstFileWriter writer(rocksdb::EnvOptions(), options, nullptr,
                                /*invalidate_page_cache=*/false);
  rocksdb::Status status = writer.Open(file);
  // A range in a file erases only older files' keys.
  for (const Mutation& range : batch.ranges()) {
    if (status.ok()) status = writer.DeleteRange(range.key, range.operand);
  }
  if (!status.ok()) return status;
  batch.for_each_row([&](const Mutation& row) {
    status = row.kind == Mutation::Kind::erase ? writer.Delete(row.key)
                                               : writer.Put(row.key, row.operand);
    return status.ok();
  });
  return status.ok() ? writer.Finish() : status;
}

}  // namespace

bool suits_bulk_load(rocksdb::DB& db, const rocksdb::Options& options, const WriteBatch& batch) {
  return is_large(batch, options) && !compaction_is_behind(db, options);
}

rocksdb::Status bulk_load(rocksdb::DB& db, const rocksdb::Options& options,
                          const SortedBatch& batch) {
  const std::string file = db.GetName() + "/bulk-load";
  const rocksdb::Status status = write_table(batch, options, file);
  rocksdb::IngestExternalFileOptions ingestion;
  ingestion.move_files = true;
  return status.ok() ? db.IngestExternalFile({file}, ingestion) : status;
}

}  // namespace weir::rocks
