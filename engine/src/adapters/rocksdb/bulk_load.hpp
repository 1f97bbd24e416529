// Writes a large batch as a finished table file, which costs a third of putting each key into a
// memtable. A restore's batches are that large.
#pragma once

#include <rocksdb/db.h>

#include <optional>

#include "ports/storage.hpp"

namespace weir::rocks {

// Has the guarantees of Database::write. Returns nothing if the batch should go to a memtable
// instead.
std::optional<rocksdb::Status> try_bulk_load(rocksdb::DB& db, const rocksdb::Options& options,
                                             const WriteBatch& batch);

}  // namespace weir::rocks
