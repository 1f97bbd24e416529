// The storage port on RocksDB.
#pragma once

#include <memory>
#include <string>

#include "ports/storage.hpp"

namespace weir {

// Creates `directory` if needed, and locks it until the result is destroyed. Each database is a
// folder in it. Throws StorageError if it cannot be written, or if it is locked already.
std::unique_ptr<Storage> open_rocks_storage(const std::string& directory);

}  // namespace weir
