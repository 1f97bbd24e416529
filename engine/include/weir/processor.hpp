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
// Each task has a processor of its own, created again whenever the task starts. So its members are
// lost in a crash or a rebalance: what decides a result belongs in a store.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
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

class Punctuation {
 public:
  Punctuation() = default;
  // Cancelling is committed for a punctuation on stream time. One on the wall clock is scheduled
  // again at the next start.
  void cancel() const {
    if (host_ != nullptr) host_->cancel(number_);
  }

 private:
  friend class ProcessorContext;
  Punctuation(detail::ProcessorHost& host, std::size_t number) : host_(&host), number_(number) {}

  detail::ProcessorHost* host_ = nullptr;
  std::size_t number_ = 0;
};

// Gives a processor access to its task. It lasts as long as the processor, so callbacks may refer
// to it.
class ProcessorContext {
 public:
  template <class K, class V>
  KeyValueStore<K, V> store(const KeyValueStoreSpec<K, V>& spec) {
    return open<KeyValueStore<K, V>>(spec);
  }
  template <class K, class V>
  WindowedStore<K, V> store(const WindowedStoreSpec<K, V>& spec) {
    return open<WindowedStore<K, V>>(spec);
  }
  template <class K, class V>
  SessionStore<K, V> store(const SessionStoreSpec<K, V>& spec) {
    return open<SessionStore<K, V>>(spec);
  }
  template <class K, class V>
  VersionedStore<K, V> store(const VersionedStoreSpec<K, V>& spec) {
    return open<VersionedStore<K, V>>(spec);
  }

  // Only in init(). `callback` gets each timer's key and the time that it was set to.
  template <class K, std::invocable<const K&, Timestamp> F>
  Timers<K> timers(const TimersSpec<K>& spec, F callback) {
    return detail::Access::make<Timers<K>>(
        host_.timers(detail::definition_of(spec), spec.domain,
                     [callback = std::move(callback)](const void* key, Timestamp due) mutable {
                       callback(detail::Nullability<K>::restore(key, detail::Part::key), due);
                     }));
  }
  template <class K, class F>
    requires(!std::invocable<F, const K&, Timestamp>)
  auto timers(const TimersSpec<K>& /*spec*/, F /*callback*/) {
    return detail::WrongTimerCallback<F>();
  }

  // Calls `callback` with the time, once for each interval that the clock enters, however many it
  // skips. Intervals of stream time count from the epoch, and those of the wall clock from now.
  // Call it only in init(), with the same punctuations at each start. Use timers for what depends
  // on the data.
  Punctuation schedule(Duration interval, TimeDomain domain,
                       std::function<void(Timestamp now)> callback) {
    return {host_, host_.schedule(interval, domain, std::move(callback))};
  }

  // A metric of this node in this task, shown with the labels `task` and `node`. The handle lasts
  // as long as the processor.
  Counter counter(const std::string& name, const std::string& help) {
    return detail::Access::make<Counter>(host_.metric(Metric::Kind::counter, name, help));
  }
  // Like counter(). The gauge is shown only while the task runs on this instance.
  Gauge gauge(const std::string& name, const std::string& help) {
    return detail::Access::make<Gauge>(host_.metric(Metric::Kind::gauge, name, help));
  }

  // The latest timestamp that the task has read, or that an advance has brought here; -1 at first.
  Timestamp stream_time() const { return host_.stream_time(); }
  // Use this instead of the system's clock, which the simulator cannot move.
  Timestamp wall_clock() { return host_.wall_clock(); }
  // Asks for a commit soon after the current record.
  void commit() { host_.request_commit(); }
  // As "<sub-topology>_<partition>".
  std::string task_id() const { return host_.task_id(); }
  std::string_view application_id() const { return host_.application_id(); }

  ProcessorContext(const ProcessorContext&) = delete;
  ProcessorContext& operator=(const ProcessorContext&) = delete;

 protected:
  explicit ProcessorContext(detail::ProcessorHost& host) : host_(host) {}
  detail::ProcessorHost& host() { return host_; }

 private:
  template <class Store>
  Store open(const AnyStoreSpec& spec) {
    return detail::Access::make<Store>(host_.store(detail::Access::inner(spec)));
  }

  detail::ProcessorHost& host_;
};

namespace detail {

template <class K, class V>
class RecordContext final : public ProcessorContext {
 public:
  explicit RecordContext(ProcessorHost& node) : ProcessorContext(node) {}

  // Returns once the child nodes have processed the record. It cannot be called in init().
  void forward(const K& key, const V& value, const Forwarded& with = {}) {
    host().send(erase(key), erase(value), with);
  }
};

template <class V>
class ValueContext final : public ProcessorContext {
 public:
  explicit ValueContext(ProcessorHost& node) : ProcessorContext(node) {}

  // Keeps the key of the current record or timer, so it cannot be called in a punctuation.
  void forward(const V& value, const Forwarded& with = {}) {
    host().send(host().current_key(), erase(value), with);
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
  // Called once the task's stores have been restored.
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

template <class F>
concept SuppliesProcessors = IsProcessor<std::invoke_result_t<const F&>>;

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
  void init() override { interface().init(context_); }
  void process(const AnyRecord& any) override {
    with_record<typename P::InKey, typename P::InValue>(
        any, [this](const typename P::Record& record) { interface().process(record, context_); });
  }
  // The overrides may be private, so they are called through the base class.
  typename P::Interface& interface() { return processor_; }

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
  for (const AnyStoreSpec& store : with.stores) erased.stores.push_back(Access::inner(store));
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
