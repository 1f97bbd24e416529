#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "client/connection.hpp"
#include "world/world.hpp"

namespace weir::world {

// A machine on which one process of a workload runs at a time. It keeps the faults that are armed
// for that process, also across restarts.
class Host : public client::FaultSource {
 public:
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Arms the fault if it waits for a call or a point, and otherwise applies it.
  void inject(const faults::Fault& fault) {
    fault.waits() ? armed_.push_back(fault) : apply(fault);
  }
  const std::vector<faults::Fault>& armed() const { return armed_; }
  std::vector<faults::Fault> disarm() { return std::exchange(armed_, {}); }

 protected:
  explicit Host(World& world) : world_(world) {}

  void apply(const faults::Fault& fault) {
    fault.type().target == faults::Target::cluster ? world_.hit_cluster(fault) : hit_process(fault);
  }
  virtual void hit_process(const faults::Fault& fault) = 0;

  // Disarms the first fault that `is_due`, and returns it.
  template <class Predicate>
  std::optional<faults::Fault> take_armed(const Predicate& is_due) {
    const auto found = std::ranges::find_if(armed_, is_due);
    if (found == armed_.end()) return std::nullopt;
    faults::Fault fault = std::move(*found);
    armed_.erase(found);
    return fault;
  }

  World& world_;
  std::vector<faults::Fault> armed_;
};

}  // namespace weir::world
