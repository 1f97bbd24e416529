#include "operators/outside.hpp"

#include <fmt/format.h>

#include <utility>

namespace weir {
namespace {

thread_local Outside* current = nullptr;

}  // namespace

EffectScope::EffectScope(Outside& outside) : enclosing_(std::exchange(current, &outside)) {}

EffectScope::~EffectScope() { current = enclosing_; }

std::any detail::call_effect(const EffectCall& effect) {
  if (current != nullptr) return current->call(effect);
  throw Error(
      fmt::format("effect '{}' can be called only by a task's functions and processors, and not "
                  "while a record is being read, for a global store or on another thread",
                  effect.name));
}

}  // namespace weir
