// What the deep mistakes share: a processor with one value for each key, and parts of invariants.
#pragma once

#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "exhibit.hpp"

namespace gallery {

template <class State, class In, class Out>
class PerKey : public weir::ValueProcessor<Text, In, Out> {
 public:
  using Context = typename weir::ValueProcessor<Text, In, Out>::Context;
  using Step = std::function<void(State&, const In&, Context&)>;

  PerKey(weir::KeyValueStoreSpec<Text, State> spec, Step step)
      : spec_(std::move(spec)), step_(std::move(step)) {}

 private:
  void init(Context& context) override { states_ = context.store(spec_); }
  void process(const weir::StreamRecord<Text, In>& record, Context& context) override {
    State state = states_.get(record.key).value_or(State());
    step_(state, record.value, context);
    states_.put(record.key, state);
  }

  weir::KeyValueStoreSpec<Text, State> spec_;
  Step step_;
  weir::KeyValueStore<Text, State> states_;
};

// Calls step(state, value, context) for each record, and keeps each key's state in `store`.
template <class State, class Out, class In>
weir::KStream<Text, Out> per_key(const weir::KStream<Text, In>& stream, const Text& store,
                                 const typename PerKey<State, In, Out>::Step& step) {
  const weir::KeyValueStoreSpec<Text, State> spec{.name = store};
  return stream.process_values([spec, step] { return PerKey<State, In, Out>(spec, step); },
                               {.stores = {spec}});
}

// Each key's values, in their order.
template <class V>
std::map<Text, std::vector<V>> by_key(const std::vector<weir::TestRecord<Text, V>>& records) {
  std::map<Text, std::vector<V>> values;
  for (const auto& record : records) {
    if (record.key && record.value) values[*record.key].push_back(*record.value);
  }
  return values;
}

inline std::map<Text, Count> sums(const std::vector<weir::TestRecord<Text, Count>>& records) {
  std::map<Text, Count> totals;
  for (const auto& record : records) {
    if (record.key && record.value) totals[*record.key] += *record.value;
  }
  return totals;
}

// Fails an invariant, with the parts as its message.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

// A key that is missing counts as having V's default.
template <class V>
void require_equal(const Text& what, std::map<Text, V> actual, std::map<Text, V> expected) {
  for (const auto& entry : actual) expected.try_emplace(entry.first);
  for (const auto& [key, value] : expected) {
    if (actual[key] != value) {
      fail(what, " of ", key, ": ", nlohmann::json(actual[key]).dump(), ", but should be ",
           nlohmann::json(value).dump());
    }
  }
}

// Each number from `least` to `most` is as likely, also in RapidCheck's small cases.
inline rc::Gen<Count> between(Count least, Count most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Count>(least, most + 1));
}

}  // namespace gallery
