#include "journal/stand_in.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>

#include "weir/effect.hpp"

namespace weir::journal {

bool call_stand_in(Journal& journal, SystemRecorder& system, const detail::EffectCall& effect) {
  std::optional<EffectError> error;
  std::vector<faults::Fault>& armed = journal.effect_faults;
  const auto fault = std::ranges::find_if(armed, [&](const faults::Fault& each) {
    return each.effect.empty() || each.effect == effect.name;
  });
  if (fault != armed.end()) {
    error = fault->effect_error;
    armed.erase(fault);
  }

  Journal::Call call{.name = std::string(effect.name),
                     .id = std::string(effect.id),
                     .idempotency_key = effect.idempotency_key};
  try {
    if (error == EffectError::failed)
      throw RetryableError(
          fmt::format("the call of effect '{}' failed {}", effect.name, detail::injected_mark));
    system.in_stand_in = true;
    const absl::Cleanup back_in_task = [&system] { system.in_stand_in = false; };
    call.reply = journal.stand_in ? journal.stand_in(effect) : effect.stand_in();
    call.took_effect = !effect.idempotency_key ||
                       journal.known_keys.emplace(call.name, *effect.idempotency_key).second;
    if (error)
      throw EffectTimeout(
          fmt::format("the call of effect '{}' timed out {}", effect.name, detail::injected_mark));
  } catch (...) {
    call.error = std::current_exception();
  }
  journal.calls.push_back(std::move(call));
  return error.has_value();
}

}  // namespace weir::journal
