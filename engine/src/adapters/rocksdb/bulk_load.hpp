// Writes a large batch as a finished table file, which costs a third of putting each key into a
// memtable.
#pragma once

#include <rocksdb/db.h>

#include "adapters/rocksdb/sorted_batch.hpp"

namespace weir::rocks {

// False if the batch should go to a memtable instead.
bool suits_bulk_load(rocksdb::DB& db, const rocksdb::Options& options, const WriteBatch& batch);
// Whole or not at all. The file is on the disk at once, so all earlier writes must be there too.
rocksdb::Status bulk_load(rocksdb::DB& db, const rocksdb::Options& options,
                          const SortedBatch& batch);

}  // namespace weir::rocks
