#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "ports/storage.hpp"

namespace weir::disk {

struct DiskTroubles {
  // Asked before each write. From the first yes on, all writes fail and change nothing.
  std::function<bool()> fills_up;
  // Asked before each read. After a yes the read fails, and so does opening that database.
  std::function<bool()> meets_damage;
  // It outlasts the process.
  std::set<std::string>& damaged;
};

std::unique_ptr<Storage> with_faults(std::unique_ptr<Storage> storage, DiskTroubles troubles);

}  // namespace weir::disk
