// What the compiler says about a function with the wrong signature.
//
// Each verb has a second overload, which takes only what the first refuses and names one of these.
// It returns auto, so that it is compiled at the call, before the errors that follow from it.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

namespace weir::detail {

struct HasCall {
  void operator()();
};
template <class F>
struct WithSecondCall : F, HasCall {};

// Can be called with something. The name operator() is ambiguous if F has any, even a template.
template <class F>
concept FunctionLike =
    std::is_function_v<std::remove_pointer_t<F>> || std::is_member_pointer_v<F> ||
    (std::is_class_v<F> && !std::is_final_v<F> && !requires { &WithSecondCall<F>::operator(); });

// These stand for options whose types would follow from the function's result.
struct AnyOption {
  AnyOption() = default;
  template <class T>
  AnyOption(const T& /*value*/) {}
};
struct AnyMaterialized {
  AnyOption store, key_serde, value_serde, name, history, persistent, logged, cached;
};
struct AnyGrouped {
  AnyOption key_serde, value_serde, name;
};
struct AnyConsumed {
  AnyOption key_serde, value_serde, name, timestamp, offset_reset;
};

template <class Options>
concept NamesStore = requires(Options options) { options.store; };

template <class F>
constexpr bool fits = false;

template <class Result, class F, class... Parameters>
void takes_mutable_call(Result (F::*call)(Parameters...));

// A base comes first, so these two are told before the signature, which may well be right.
template <class F>
struct Shared {
  static constexpr bool is_const = !requires { takes_mutable_call(&F::operator()); };
  static_assert(is_const,
                "This function is shared by all tasks, so it must be callable as const, and no "
                "mutable lambda. Keep state in a store.");
  static constexpr bool is_copyable = std::is_copy_constructible_v<F>;
  static_assert(is_copyable,
                "This function must be copyable. Capture a std::shared_ptr in place of a "
                "std::unique_ptr.");
};

template <class F>
struct WrongPredicate : Shared<F> {
  static_assert(
      fits<F>, "The predicate must be bool(const K& key, const V& value) or bool(const V& value).");
};
template <class F>
struct WrongValueMapper : Shared<F> {
  static_assert(fits<F>,
                "The mapper must be NewValue(const K& key, const V& value) or "
                "NewValue(const V& value).");
};
template <class F>
struct WrongKeySelector : Shared<F> {
  static_assert(fits<F>,
                "The selector must be NewKey(const K& key, const V& value) or "
                "NewKey(const V& value).");
};
template <class F>
struct WrongPairMapper : Shared<F> {
  static_assert(fits<F>,
                "The function must be std::pair<NewKey, NewValue>(const K& key, const V& value), "
                "or take the value alone.");
};
template <class F>
struct WrongRangeMapper : Shared<F> {
  static_assert(fits<F>,
                "The mapper must be std::vector<NewValue>(const K& key, const V& value), or take "
                "the value alone. Any range will do.");
};
template <class F>
struct WrongPairRangeMapper : Shared<F> {
  static_assert(fits<F>,
                "The mapper must be std::vector<std::pair<NewKey, NewValue>>(const K& key, "
                "const V& value), or take the value alone. Any range will do.");
};
template <class F>
struct WrongAction : Shared<F> {
  static_assert(fits<F>, "The action must be void(const K& key, const V& value).");
};

template <class F>
struct WrongJoiner : Shared<F> {
  static_assert(fits<F>,
                "The joiner must be Result(const V& left, const R& right). It may take "
                "const K& key first.");
};
template <class F>
struct WrongLeftJoiner : Shared<F> {
  static_assert(fits<F>,
                "The joiner must be Result(const V& left, const std::optional<R>& right). It may "
                "take const K& key first. JSON needs no std::optional.");
};
template <class F>
struct WrongOuterJoiner : Shared<F> {
  static_assert(fits<F>,
                "The joiner must be Result(const std::optional<V>& left, const std::optional<R>& "
                "right). It may take const K& key first. JSON needs no std::optional.");
};
template <class F>
struct WrongForeignKey : Shared<F> {
  static_assert(fits<F>,
                "The selector must be TableKey(const K& key, const V& value) or "
                "TableKey(const V& value), with the other table's key type, or a std::optional of "
                "that.");
};

template <class F>
struct WrongReducer : Shared<F> {
  static_assert(fits<F>, "The reducer must be V(V so_far, const V& value).");
};
template <class F>
struct WrongInitializer : Shared<F> {
  static_assert(fits<F>, "The initializer must be Aggregate(), as in [] { return 0.0; }.");
};
template <class F>
struct WrongAggregator : Shared<F> {
  static_assert(fits<F>,
                "The aggregator must be Aggregate(const K& key, const V& value, Aggregate so_far), "
                "where Aggregate is the type that the initializer returns.");
};
template <class F>
struct WrongSubtractor : Shared<F> {
  static_assert(fits<F>,
                "The subtractor must be Aggregate(const K& key, const V& value, Aggregate so_far), "
                "where Aggregate is the type that the initializer returns.");
};
template <class F>
struct WrongMerger : Shared<F> {
  static_assert(fits<F>,
                "The merger must be Aggregate(const K& key, const Aggregate& earlier, "
                "const Aggregate& later), where Aggregate is the type that the initializer "
                "returns.");
};
template <class F>
struct WrongLateBuilder {
  static_assert(fits<F>, "divert_late() needs a function void(weir::KStream<K, V> late).");
};

template <class F>
struct WrongTopicChooser : Shared<F> {
  static_assert(fits<F>,
                "The topic chooser must be std::string(const K& key, const V& value), or take the "
                "value alone, or a const weir::StreamRecord<K, V>&.");
};
template <class F>
struct WrongTimestampExtractor : Shared<F> {
  static_assert(fits<F>,
                "The timestamp extractor must be weir::Timestamp(const K& key, const V& value), or "
                "take the value alone, or a const weir::StreamRecord<K, V>&. It returns "
                "milliseconds, as an integer.");
};
template <class F>
struct WrongPartitioner : Shared<F> {
  static_assert(fits<F>,
                "The partitioner must be std::int32_t(const K& key, std::int32_t partitions) or "
                "std::int32_t(const K& key, const V& value, std::int32_t partitions).");
};
template <class F>
struct WrongSerdeFunctions {
  static_assert(fits<F>,
                "A Serde<T> needs void(const T& value, weir::Bytes& out) and "
                "T(weir::BytesView bytes). Either both or neither take a "
                "const weir::SerdeContext& last.");
};

template <class F>
struct WrongSupplier : Shared<F> {
  static_assert(fits<F>,
                "The supplier must be P(), as in [] { return P(); }, where P derives from "
                "weir::Processor<K, V, ...> with the input's K and V. It returns P by value.");
};
template <class F>
struct WrongValueSupplier : Shared<F> {
  static_assert(fits<F>,
                "The supplier must be P(), as in [] { return P(); }, where P derives from "
                "weir::ValueProcessor<K, V, ...> with the input's K and V. It returns P by value.");
};
template <class F>
struct WrongTimerCallback {
  static_assert(fits<F>, "A timer's callback must be void(const K& key, weir::Timestamp due).");
};

template <class F>
struct WrongCombine {
  static_assert(fits<F>, ".combine must be void(A& value, const E& event).");
};
template <class F>
struct WrongEventText {
  static_assert(fits<F>, ".event_id and .event_type must be std::string(const E& event).");
};
template <class F>
struct WrongEffectFunction {
  static_assert(fits<F>,
                ".perform and .stand_in must be Reply(const Request& request), and "
                ".idempotency_key must be std::string(const Request& request).");
};
template <class F>
struct WrongListener {
  static_assert(fits<F>,
                ".log must be void(weir::LogLevel, std::string_view), .state "
                "void(weir::ApplicationState from, weir::ApplicationState to), and .restore "
                "void(const weir::RestoreProgress&).");
};
template <class F>
struct WrongRebalanceListener {
  static_assert(fits<F>,
                "A rebalance callback must be void(const weir::plain::Partitions& partitions).");
};

// A std::function for a field of options. With a plain one, the compiler would say no more than
// that no function takes such options.
template <class Signature, template <class> class Wrong>
class Callback : public std::function<Signature> {
 public:
  Callback() = default;
  template <std::convertible_to<std::function<Signature>> F>
  Callback(F callable) : std::function<Signature>(std::move(callable)) {}
  template <FunctionLike F>
    requires(!std::convertible_to<F, std::function<Signature>>)
  Callback(F /*callable*/) {
    Wrong<F>();
  }
};

}  // namespace weir::detail
