#pragma once

#include <string>
#include <vector>

#include "shrink/shrinker.hpp"

namespace weir::shrink {

// A setting that a failure needs: with `passes_with` in its place, the same steps pass.
struct NeededSetting {
  // Empty unless the scenario has several applications.
  std::string application;
  std::string key;
  // Either is empty for the default.
  std::string value;
  std::string passes_with;
};

constexpr const char* cache_property = "statestore.cache.max.bytes";

// Tries the scenario with no cache, with exactly-once, and with each other setting at its default.
std::vector<NeededSetting> settings_needed_by(const Counterexample& found,
                                              const process::TrialSettings& settings);

}  // namespace weir::shrink
