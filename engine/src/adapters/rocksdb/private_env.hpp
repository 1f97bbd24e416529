#pragma once

#include <rocksdb/env.h>

#include <memory>

namespace weir::rocks {

// RocksDB's default environment, but only the owner may use the files and folders that it creates.
// Their modes then protect a copy or a backup too.
std::unique_ptr<rocksdb::Env> make_private_env();

}  // namespace weir::rocks
