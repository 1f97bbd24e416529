#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "client/connection.hpp"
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
  // Called as the process is killed. Any later write of that process has no effect.
  virtual void cut() {}
  // Loses what `fate` says, once the killed process is gone.
  virtual void suffer(DiskFate fate, Random& random) = 0;

  // The databases that a fault has damaged.
  std::set<std::string> damaged;
};

// Mounts the disk, with faults. Once it is full, all writes fail and change nothing. A call that
// meets damage fails, and so does opening that database from then on. Only calls while `stepping`
// can meet it, since a test's own do not count.
std::unique_ptr<Storage> mount_with_faults(Disk& disk, client::FaultSource& faults,
                                           const bool& stepping);

using DiskFactory = std::function<std::unique_ptr<Disk>()>;

// In memory, and aware of which writes were synced. Opening one RocksDB costs as much as several
// whole simulations.
std::unique_ptr<Disk> make_memory_disk();
// RocksDB in a temporary directory; it never loses unsynced writes. Link weir_simulator_rocksdb.
std::unique_ptr<Disk> make_rocks_disk();

}  // namespace weir::disk
