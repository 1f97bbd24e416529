#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "journal/journal.hpp"
#include "weir/detail/effect_call.hpp"
#include "weir/faults.hpp"
#include "world/world.hpp"

namespace weir::journal {

// What a topology's effects call. It outlives every instance, and no commit takes back what it did.
class Services {
 public:
  Services(Journal& journal, world::World& world) : journal_(journal), world_(world) {}

  // For the next call that it fits.
  void arm(faults::Fault fault) { armed_.push_back(std::move(fault)); }
  const std::vector<faults::Fault>& armed() const { return armed_; }
  void disarm() { armed_.clear(); }

  // Adds the call, with its reply or error, to the journal.
  const Journal::Call& answer(int instance, const detail::EffectCall& effect);

 private:
  Journal& journal_;
  world::World& world_;
  std::vector<faults::Fault> armed_;
  // By effect.
  std::set<std::pair<std::string, std::string>> known_keys_;
};

}  // namespace weir::journal
