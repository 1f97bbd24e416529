// The Processor API, for what the DSL has no verb for:
//
//   const weir::KeyValueStoreSpec<std::string, std::int64_t> seen{.name = "seen"};
//
//   class FirstOnly : public weir::Processor<std::string, Order> {
//     void init(Context& context) override { seen_ = context.store(seen); }
//     void process(const Record& record, Context& context) override {
//       if (seen_.get(record.key)) return;
//       seen_.put(record.key, record.timestamp);
//       context.forward(record.key, record.value);
//     }
//     weir::KeyValueStore<std::string, std::int64_t> seen_;
//   };
//
//   orders.process([] { return FirstOnly(); }, {.stores = {seen}});
//
// Each task has a processor of its own, made anew whenever the task starts. So its members are lost
// in a crash or a rebalance: what decides a result belongs in a store.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weir/store_specs.hpp"
#include "weir/stores.hpp"

namespace weir {

struct Processed {
  std::vector<AnyStoreSpec> stores;
  std::string name;
};

// What a forwarded record has other than the one in hand.
struct Forwarded {
  // In a punctuation it is by default the time passed to it, and in a timer the time that was set.
  std::optional<Timestamp> timestamp;
  // In those two there are by default none.
  std::optional<std::span<const Header>> headers;
  // The name of the one child that is to get it.
  std::string_view child;
};

class Punctuation {
 public:
  Punctuation() = default;
  // On stream time this is committed. One on the wall clock is scheduled again at the next start.
  void cancel() const {
    if (host_ != nullptr) host_->cancel(number_);
  }

  // For Weir's own use.
  Punctuation(detail::ProcessorHost& host, std::size_t number) : host_(&host), number_(number) {}

 private:
  detail::ProcessorHost* host_ = nullptr;
  std::size_t number_ = 0;
};

// A processor's way to its task. It lasts as long as the processor, so callbacks may refer to it.
class ProcessorContext {
 public:
  template <class K, class V>
  KeyValueStore<K, V> store(const KeyValueStoreSpec<K, V>& spec) {
    return KeyValueStore<K, V>(host_.store(spec.definition()));
  }
  template <class K, class V>
  WindowedStore<K, V> store(const WindowedStoreSpec<K, V>& spec) {
    return WindowedStore<K, V>(host_.store(spec.definition()));
  }
  template <class K, class V>
  SessionStore<K, V> store(const SessionStoreSpec<K, V>& spec) {
    return SessionStore<K, V>(host_.store(spec.definition()));
  }
  template <class K, class V>
  VersionedStore<K, V> store(const VersionedStoreSpec<K, V>& spec) {
    return VersionedStore<K, V>(host_.store(spec.definition()));
  }

  // Only in init(). `callback` gets each timer's key and the time that it was set to.
  template <class K, std::invocable<const K&, Timestamp> F>
  Timers<K> timers(const TimersSpec<K>& spec, F callback) {
    return Timers<K>(
        host_.timers(spec.definition(), spec.domain,
                     [callback = std::move(callback)](const void* key, Timestamp due) mutable {
                       callback(detail::Nullability<K>::restore(key, detail::Part::key), due);
                     }));
  }

  // Calls `callback` with the time, once for each interval that the clock enters, however many it
  // skips. Intervals of stream time count from the epoch, and those of the wall clock from now.
  // Only in init(), and the same ones at each start; for what depends on the data, set timers.
  Punctuation schedule(Duration interval, TimeDomain domain,
                       std::function<void(Timestamp now)> callback) {
    return {host_, host_.schedule(interval, domain, std::move(callback))};
  }

  // Metrics of this node in this task, which show among its instance's with the labels `task` and
  // `node`. A gauge shows only while the task runs there. The handles last as long as the
  // processor.
  Counter counter(const std::string& name, const std::string& help) {
    return Counter(host_.metric(Metric::Kind::counter, name, help));
  }
  Gauge gauge(const std::string& name, const std::string& help) {
    return Gauge(host_.metric(Metric::Kind::gauge, name, help));
  }

  // The latest timestamp that the task has read, or that an advance has brought here; -1 at first.
  Timestamp stream_time() const { return host_.stream_time(); }
  // Use this instead of the system's clock, which the simulator cannot move.
  Timestamp wall_clock() { return host_.wall_clock(); }
  // Asks for a commit soon after the record in hand.
  void commit() { host_.request_commit(); }
  // As "<sub-topology>_<partition>".
  std::string task_id() const { return host_.task_id(); }
  std::string_view application_id() const { return host_.application_id(); }

  // For Weir's own use.
  explicit ProcessorContext(detail::ProcessorHost& host) : host_(host) {}
  ProcessorContext(const ProcessorContext&) = delete;
  ProcessorContext& operator=(const ProcessorContext&) = delete;

 protected:
  detail::ProcessorHost& host() { return host_; }
  void send(const void* key, const void* value, const Forwarded& with) {
    host_.send(key, value, {with.timestamp, with.headers, with.child});
  }

 private:
  detail::ProcessorHost& host_;
};

namespace detail {

template <class K, class V>
class RecordContext final : public ProcessorContext {
 public:
  using ProcessorContext::ProcessorContext;

  // The children have dealt with the record when this returns. Not in init().
  void forward(const K& key, const V& value, const Forwarded& with = {}) {
    send(erase(key), erase(value), with);
  }
};

template <class V>
class ValueContext final : public ProcessorContext {
 public:
  using ProcessorContext::ProcessorContext;

  // With the key of the record or the timer in hand; so not in a punctuation.
  void forward(const V& value, const Forwarded& with = {}) {
    send(host().current_key(), erase(value), with);
  }
};

template <class KIn, class VIn, class KOut, class VOut, class OwnContext>
class BasicProcessor {
 public:
  using InKey = KIn;
  using InValue = VIn;
  using OutKey = KOut;
  using OutValue = VOut;
  using Record = StreamRecord<KIn, VIn>;
  using Context = OwnContext;
  using Interface = BasicProcessor;

  virtual ~BasicProcessor() = default;
  // The task's stores have been restored.
  virtual void init(Context& /*context*/) {}
  virtual void process(const Record& record, Context& context) = 0;
};

}  // namespace detail

// Its context has forward(key, value).
template <class KIn, class VIn, class KOut = KIn, class VOut = VIn>
using Processor = detail::BasicProcessor<KIn, VIn, KOut, VOut, detail::RecordContext<KOut, VOut>>;

// Its context has forward(value).
template <class K, class VIn, class VOut = VIn>
using ValueProcessor = detail::BasicProcessor<K, VIn, K, VOut, detail::ValueContext<VOut>>;

namespace detail {

// By value, so that no two tasks can share one.
template <class F, class K, class V, class P = std::invoke_result_t<const F&>>
constexpr bool makes_processors_of =
    std::copy_constructible<F> && std::same_as<Plain<K>, Plain<typename P::InKey>> &&
    std::same_as<Plain<V>, Plain<typename P::InValue>>;

template <class P>
concept IsProcessor = std::derived_from<
    P, Processor<typename P::InKey, typename P::InValue, typename P::OutKey, typename P::OutValue>>;

template <class P>
concept IsValueProcessor =
    std::derived_from<P,
                      ValueProcessor<typename P::InKey, typename P::InValue, typename P::OutValue>>;

template <class P>
class Hosted final : public HostedProcessor {
 public:
  template <class F>
  Hosted(const F& supplier, ProcessorHost& host) : context_(host), processor_(supplier()) {}

 private:
  void init() override { face().init(context_); }
  void process(const AnyRecord& any) override {
    with_record<typename P::InKey, typename P::InValue>(
        any, [this](const typename P::Record& record) { face().process(record, context_); });
  }
  // Through which private overrides can be called too.
  typename P::Interface& face() { return processor_; }

  typename P::Context context_;
  P processor_;
};

template <class F, class P = std::invoke_result_t<const F&>>
Processing processing(F supplier, const Processed& with) {
  Processing erased{
      .make = [supplier = std::move(supplier)](
                  ProcessorHost& host) { return std::make_unique<Hosted<P>>(supplier, host); },
      .name = with.name,
      .key_type = &typeid(Plain<typename P::OutKey>)};
  for (const AnyStoreSpec& store : with.stores) erased.stores.push_back(store.defined());
  return erased;
}

}  // namespace detail

// Takes nothing, and returns a new Processor of K and V by value, so that no two tasks can share
// one. The processor may take either as a std::optional, to see nulls.
template <class F, class K, class V>
concept ProcessorSupplier =
    detail::IsProcessor<std::invoke_result_t<const F&>> && detail::makes_processors_of<F, K, V>;

template <class F, class K, class V>
concept ValueProcessorSupplier = detail::IsValueProcessor<std::invoke_result_t<const F&>> &&
                                 detail::makes_processors_of<F, K, V>;

}  // namespace weir
