// The storage port on RocksDB.
#pragma once

#include <memory>
#include <string>

#include "ports/storage.hpp"

namespace weir::rocks {

class RocksStorage : public Storage {
 public:
  virtual std::size_t memory_bytes() const = 0;
  virtual std::uint64_t disk_bytes() const = 0;
};

// Creates `directory` if needed, makes it private, and locks it until the result is destroyed. Each
// database is a folder in it, and together they keep to `memory_budget`. It raises the process's
// limit on open files. Throws StorageError if it cannot be written, is another user's or is locked
// already, or if a newer Weir has used it.
std::unique_ptr<RocksStorage> open_rocks_storage(const std::string& directory,
                                                 std::size_t memory_budget = std::size_t{256}
                                                                             << 20);

}  // namespace weir::rocks
