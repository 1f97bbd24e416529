#pragma once

#include <rocksdb/env.h>

#include <memory>

namespace weir::rocks {

// RocksDB's usual environment, but its files and folders are their owner's only, and so stay in a
// copy or a backup.
std::unique_ptr<rocksdb::Env> make_private_env();

}  // namespace weir::rocks
