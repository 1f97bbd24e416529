// Writes a large batch as a finished table file, which costs a third of putting each key into a
// memtable. A restore's batches are such.
#pragma once

#include <rocksdb/db.h>

#include <optional>

#include "ports/storage.hpp"

namespace weir::rocks {

// Keeps the promises of Database::write. Nothing if the batch is better written the usual way.
std::optional<rocksdb::Status> try_bulk_load(rocksdb::DB& db, const rocksdb::Options& options,
                                             const WriteBatch& batch);

}  // namespace weir::rocks
