#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "journal/journal.hpp"
#include "kernel/trace.hpp"
#include "weir/detail/effect_call.hpp"
#include "weir/faults.hpp"

namespace weir::journal {

// What a topology's effects call. It outlives every instance, and no commit takes back what it did.
class Services {
 public:
  struct EffectFault {
    // Empty for any effect.
    std::string effect;
    EffectError error = EffectError::failed;
    std::size_t label = 0;
  };

  Services(Journal& journal, kernel::Trace& trace) : journal_(journal), trace_(trace) {}

  // For the next call that it fits.
  void arm(EffectFault fault) { armed_.push_back(std::move(fault)); }
  const std::vector<EffectFault>& armed() const { return armed_; }
  void disarm() { armed_.clear(); }

  // Adds the call, with its reply or error, to the journal.
  const Journal::Call& answer(int instance, const detail::EffectCall& effect);

 private:
  Journal& journal_;
  kernel::Trace& trace_;
  std::vector<EffectFault> armed_;
  // By effect.
  std::set<std::pair<std::string, std::string>> known_keys_;
};

}  // namespace weir::journal
