#include "operators/outside.hpp"

#include <fmt/format.h>

#include <utility>

namespace weir::operators {
namespace {

thread_local Outside* current_outside = nullptr;

}  // namespace

EffectScope::EffectScope(Outside& outside) : enclosing_(std::exchange(current_outside, &outside)) {}

EffectScope::~EffectScope() { current_outside = enclosing_; }

}  // namespace weir::operators

std::any weir::detail::call_effect(const EffectCall& effect) {
  if (operators::current_outside != nullptr) return operators::current_outside->call(effect);
  throw Error(
      fmt::format("effect '{}' can be called only by a task's functions and processors, and not "
                  "while a record is being read, for a global store or on another thread",
                  effect.name));
}
