#include "journal/services.hpp"

#include <algorithm>

#include "weir/effect.hpp"

namespace weir::journal {

const Journal::Call& Services::answer(int instance, const detail::EffectCall& effect) {
  std::optional<EffectError> error;
  const auto fault = std::ranges::find_if(armed_, [&](const faults::Fault& each) {
    return each.effect.empty() || each.effect == effect.name;
  });
  if (fault != armed_.end()) {
    error = fault->effect_error;
    world_.count(fault->kind);
    armed_.erase(fault);
  }

  Journal::Call call{.name = std::string(effect.name),
                     .id = std::string(effect.id),
                     .idempotency_key = effect.idempotency_key};
  std::string_view outcome = "it takes effect";
  try {
    if (error == EffectError::failed)
      throw RetryableError(
          fmt::format("the call of effect '{}' failed {}", effect.name, detail::injected_mark));
    call.reply = effect.stand_in();
    call.took_effect =
        !effect.idempotency_key || known_keys_.emplace(call.name, *effect.idempotency_key).second;
    if (!call.took_effect) outcome = "the service knows its key";
    if (error)
      throw EffectTimeout(
          fmt::format("the call of effect '{}' timed out {}", effect.name, detail::injected_mark));
  } catch (...) {
    call.error = std::current_exception();
    outcome = call.took_effect ? "it takes effect, but times out" : "it fails";
  }
  world_.trace().write(true, journal_.label, "instance {} calls '{}' for {}: {}", instance,
                       effect.name, effect.id, outcome);
  return journal_.calls.emplace_back(std::move(call));
}

}  // namespace weir::journal
