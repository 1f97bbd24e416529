// The seam between a typed Effect and the task that calls it.
#pragma once

#include <any>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace weir::detail {

struct EffectCall {
  std::string_view name;
  std::string_view id;
  std::optional<std::string> idempotency_key;
  std::function<std::any()> perform;
  std::function<std::any()> stand_in;
};

// Through the task that this thread is running. Throws Error if there is none.
std::any call_effect(const EffectCall& effect);

}  // namespace weir::detail
