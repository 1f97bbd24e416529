// What the storage contract suite needs from a disk, real or simulated.
#pragma once

#include <memory>

#include "ports/storage.hpp"

namespace weir::contract {

// One state directory, empty at first.
class StorageWorld {
 public:
  virtual ~StorageWorld() = default;
  // Opens the directory as a new process would. The former result and its databases are destroyed
  // first; nothing was synced unless the test did so.
  virtual std::unique_ptr<Storage> open() = 0;
};

// Supplied by each test binary, and called once for each test.
std::unique_ptr<StorageWorld> make_storage_world();

}  // namespace weir::contract
