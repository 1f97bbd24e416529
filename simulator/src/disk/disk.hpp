#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "ports/storage.hpp"
#include "weir/faults.hpp"
#include "weir/random.hpp"

namespace weir::disk {

// An instance's state directory, which outlives the instance.
class Disk {
 public:
  virtual ~Disk() = default;
  // For one process at a time.
  virtual std::unique_ptr<Storage> mount() = 0;
  // Its process is being killed: whatever that still tries has no effect.
  virtual void cut() {}
  // Loses what `fate` says, once the killed process is gone.
  virtual void suffer(DiskFate fate, Random& random) = 0;

  // The databases that a fault has damaged.
  std::set<std::string> damaged;
};

// Mounts the disk, with faults. `fills_up` is asked before each write: from the first yes on, all
// writes fail and change nothing. `meets_damage` is asked before each read: after a yes the read
// fails, and so does opening that database.
std::unique_ptr<Storage> mount_with_faults(Disk& disk, std::function<bool()> fills_up,
                                           std::function<bool()> meets_damage);

using DiskFactory = std::function<std::unique_ptr<Disk>()>;

// In memory, and aware of which writes were synced. Opening one RocksDB costs as much as several
// whole simulations.
std::unique_ptr<Disk> make_memory_disk();
// RocksDB in a temporary directory; it never loses unsynced writes. Link weir_simulator_rocksdb.
std::unique_ptr<Disk> make_rocks_disk();

}  // namespace weir::disk
