#include "operators/outside.hpp"

#include <fmt/format.h>

#include <utility>

namespace weir::operators {
namespace {

thread_local Outside* current = nullptr;

}  // namespace

EffectScope::EffectScope(Outside& outside) : enclosing_(std::exchange(current, &outside)) {}

EffectScope::~EffectScope() { current = enclosing_; }

}  // namespace weir::operators

std::any weir::detail::call_effect(const EffectCall& effect) {
  if (operators::current != nullptr) return operators::current->call(effect);
  throw Error(
      fmt::format("effect '{}' can be called only by a task's functions and processors, and not "
                  "while a record is being read, for a global store or on another thread",
                  effect.name));
}
