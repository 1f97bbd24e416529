// A call to the world outside Kafka, such as a payment:
//
//   const weir::Effect<Order> charge({.name = "charge", .perform = call_the_bank});
//   orders.for_each([charge](const std::string& id, const Order& order) { charge(id, order); });
//
// No transaction can undo such a call, so it is repeated after a crash, and after any other
// rollback to the last commit. The simulator never performs an effect. It counts each call, and can
// make one fail, or succeed and yet time out.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weir/detail/effect_call.hpp"
#include "weir/detail/wrong_function.hpp"
#include "weir/errors.hpp"

namespace weir {

// No answer came, so the call may or may not have taken effect.
class EffectTimeout : public RetryableError {
 public:
  using RetryableError::RetryableError;
};

template <class Request, class Reply = void>
class Effect {
  template <class Result>
  using Function = detail::Callback<Result(const Request&), detail::WrongEffectFunction>;

 public:
  struct Options {
    std::string name;
    // The real call. It throws RetryableError or EffectTimeout to have the record tried again.
    Function<Reply> perform;
    // For a service that deduplicates by a key: gives the key that `perform` sends to it.
    Function<std::string> idempotency_key;
    // The reply in simulation. Needed unless Reply is void.
    Function<Reply> stand_in;
  };

  // Throws TopologyError if an option is missing.
  explicit Effect(Options options) : options_(std::make_shared<const Options>(std::move(options))) {
    if (options_->name.empty()) throw TopologyError("an effect needs a .name");
    if (!options_->perform) throw TopologyError("effect '" + options_->name + "' needs a .perform");
    if (!std::is_void_v<Reply> && !options_->stand_in) {
      throw TopologyError("effect '" + options_->name +
                          "' has a reply, so it needs a .stand_in to give that in simulation");
    }
  }

  // `id` says what should happen once, such as an order's number. Only a topology's functions and
  // processors can call this, on the thread that called them.
  Reply operator()(std::string_view id, const Request& request) const {
    detail::EffectCall call{.name = options_->name,
                            .id = id,
                            .perform = [&] { return reply_of(options_->perform, request); },
                            .stand_in = [&] { return reply_of(options_->stand_in, request); }};
    if (options_->idempotency_key) call.idempotency_key = options_->idempotency_key(request);
    [[maybe_unused]] std::any reply = detail::call_effect(call);
    if constexpr (!std::is_void_v<Reply>) return std::any_cast<Reply>(std::move(reply));
  }

 private:
  static_assert(std::is_void_v<Reply> || std::is_copy_constructible_v<Reply>,
                "an effect's reply must be copyable");

  static std::any reply_of(const std::function<Reply(const Request&)>& function,
                           const Request& request) {
    if constexpr (std::is_void_v<Reply>) {
      if (function) function(request);
      return {};
    } else {
      return std::any(std::in_place_type<Reply>, function(request));
    }
  }

  std::shared_ptr<const Options> options_;
};

}  // namespace weir
