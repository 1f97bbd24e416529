#include "testdriver/random_topology.hpp"

#include <fmt/format.h>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <thread>
#include <weir/effect.hpp>
#include <weir/random.hpp>
#include <weir/streams.hpp>

namespace weir::testing_support {
namespace {

using namespace std::chrono_literals;
using Text = std::string;
using MaybeText = std::optional<Text>;
using Stream = KStream<Text, Text>;
using Table = KTable<Text, Text>;

// Short, so that values do not grow from node to node.
Text mix(const MaybeText& left, const MaybeText& right) {
  const Text both = left.value_or("null") + right.value_or("null");
  return both.substr(both.size() - std::min<std::size_t>(both.size(), 6));
}

// Tells all that it can see, and uses whichever of its means the bits of `traits` select.
class Probe final : public Processor<MaybeText, MaybeText, Text, Text> {
 public:
  Probe(const Text& name, std::uint64_t traits, std::shared_ptr<Witness> witness)
      : name_(name), traits_(traits), witness_(std::move(witness)) {}

  static KeyValueStoreSpec<Text, Text> rows_of(const Text& name) { return {.name = name}; }
  static TimersSpec<Text> timers_of(const Text& name, std::uint64_t traits) {
    const bool on_wall_clock = (traits & 1) != 0;
    return {.name = name + "-timers",
            .domain = on_wall_clock ? TimeDomain::wall_clock : TimeDomain::stream_time,
            .after_backlog = on_wall_clock && (traits & 2) != 0};
  }

 private:
  bool has(int trait) const { return (traits_ >> trait & 1) != 0; }
  void tell(Context& context, const Text& what) const {
    const auto system = std::chrono::system_clock::now().time_since_epoch();
    witness_->calls.push_back(fmt::format("task {}: {}: {} at {}, {} and {}", context.task_id(),
                                          name_, what, context.stream_time(), context.wall_clock(),
                                          system / 1ms));
  }

  void init(Context& context) override {
    tell(context, "init");
    rows_ = context.store(rows_of(name_));
    timers_ = context.timers(timers_of(name_, traits_), [&](const Text& key, Timestamp due) {
      tell(context, fmt::format("timer {} of {}", due, key));
      context.forward(key, rows_.get(key).value_or("null"));
      rows_.erase(key);
    });
    if (!has(2)) return;
    context.schedule(has(3) ? 130ms : 7ms,
                     has(3) ? TimeDomain::wall_clock : TimeDomain::stream_time,
                     [&](Timestamp time) {
                       tell(context, fmt::format("punctuation {}", time));
                       context.forward("p", std::to_string(time));
                     });
  }

  void process(const Record& record, Context& context) override {
    tell(context, fmt::format("{}/{}@{}", record.topic, record.partition, record.offset));
    context.counter("probed_total", "Records").add(1);
    const Text key = record.key.value_or("null");
    rows_.put(key, mix(rows_.get(key), record.value));
    timers_.set(key, has(0) ? context.wall_clock() + (has(4) ? 0 : 150) : record.timestamp + 6);
    if (has(5) && has(6)) context.commit();
    if (std::exchange(witness_->is_slow, false)) {
      witness_->was_disturbed = true;
      std::this_thread::sleep_for(160ms);
    }
    context.forward(key, record.value.value_or("null"),
                    {.timestamp = record.timestamp + (has(9) ? 3 : 0)});
  }

  Text name_;
  std::uint64_t traits_;
  std::shared_ptr<Witness> witness_;
  KeyValueStore<Text, Text> rows_;
  Timers<Text> timers_;
};

class Generator {
 public:
  Generator(std::uint64_t seed, std::shared_ptr<Witness> witness)
      : random_(seed), witness_(std::move(witness)) {}

  Topology build() {
    Stream stream = source();
    for (std::int64_t left = random_.between(1, 4); left > 0; --left) {
      stream = extend(stream);
      if (random_.one_in(4)) stream.to(name("out"));
    }
    stream.to(name("out"));
    return builder_.build();
  }

 private:
  Text name(const Text& kind) { return kind + std::to_string(++names_); }
  Duration span() { return Duration(random_.between(1, 12)); }

  Stream source() {
    const Serde<Text> picky([](const Text& text, Bytes& out) { out += text; },
                            [witness = witness_](BytesView bytes) {
                              if (bytes == "undecodable") throw SerdeError("it is undecodable");
                              if (bytes == "unready" && witness->fails())
                                throw RetryableError("it is not ready");
                              return Text(bytes);
                            });
    return builder_.stream<Text, Text>(name("in"), {.value_serde = picky});
  }
  // Another input, for a join.
  Stream side() { return random_.one_in(3) ? rekey(source()) : source(); }
  Table table() {
    const Text store = name("table");
    if (random_.one_in(3)) return side().to_table({.store = store});
    return builder_.table<Text, Text>(
        name("in"), {},
        {.store = store, .history = random_.one_in(3) ? std::optional(20ms) : std::nullopt});
  }

  static Stream rekey(const Stream& stream) {
    return stream.select_key([](const MaybeText& value) { return mix(value, "").substr(0, 1); });
  }

  Stream extend(const Stream& stream) {
    switch (random_.below(13)) {
      case 0:
        return rekey(stream);
      case 1:
        return stream.repartition();
      case 2:
        return stream.flat_map_values(
            [](const MaybeText& value) { return std::vector{mix(value, "1"), mix("2", value)}; });
      case 3:
        return call_user(stream);
      case 4:
        return stream.merge(side());
      case 5:
        return stream.left_join(table(), mix);
      case 6:
        return join_streams(stream);
      case 7:
      case 8:
        return in_windows(random_.one_in(2) ? rekey(stream) : stream);
      case 9:
      case 10:
        return change(stream.group_by_key().reduce(mix, {.store = name("rows")})).to_stream();
      default:
        return probe(stream);
    }
  }

  Stream call_user(const Stream& stream) {
    const Effect<Text, Text> notify(
        {.name = "notify",
         .perform = [](const Text&) -> Text { throw Error("the real service was called"); },
         .stand_in =
             [witness = witness_](const Text& text) {
               witness->calls.push_back("service: " + text);
               return mix(text, "!");
             }});
    return stream.map_values([notify, witness = witness_](const MaybeText& value) {
      witness->calls.push_back("function: " + value.value_or("null"));
      if (value == "bad") throw std::runtime_error("it is bad");
      if (value == "flaky" && witness->fails()) throw RetryableError("it is flaky");
      return notify(value.value_or("null"), value.value_or(""));
    });
  }

  Stream join_streams(const Stream& stream) {
    const JoinWindows windows{span(), span(), span()};
    const Stream other = side();
    return random_.one_in(2) ? stream.join(other, mix, windows)
                             : stream.outer_join(other, mix, windows);
  }

  Table change(const Table& rows) {
    switch (random_.below(6)) {
      case 0:
        return rows.suppress(until_time_limit(span()));
      case 1:
        return rows.outer_join(table(), mix);
      case 2:
        return rows.join(table(), [](const Text& value) { return value.substr(0, 1); }, mix);
      case 3:
        return rows.group_by([](const Text& value) { return std::pair(value.substr(0, 1), value); })
            .count({.store = name("groups")})
            .map_values([](std::int64_t count) { return std::to_string(count); });
      default:
        return rows;
    }
  }

  Stream in_windows(const Stream& stream) {
    const Duration size = span() + 2ms;
    const Duration grace = span() - 1ms;
    const std::size_t kind = random_.below(4);
    const auto grouped = stream.group_by_key();
    const Text store_name = name("windows");
    const char* store = store_name.c_str();
    auto counts = kind == 0   ? grouped.windowed_by(tumbling(size).grace(grace)).count(store)
                  : kind == 1 ? grouped.windowed_by(hopping(size, 3ms).grace(grace)).count(store)
                  : kind == 2 ? grouped.windowed_by(sliding(size).grace(grace)).count(store)
                              : grouped.windowed_by(session(size).grace(grace)).count(store);
    if (random_.one_in(2)) counts = counts.suppress(until_window_closes());
    return counts.to_stream().map(
        [](const Windowed<Text>& key, const std::optional<std::int64_t>& count) {
          return std::pair(key.key, fmt::format("{}:{}", key.window.start, count.value_or(0)));
        });
  }

  Stream probe(const Stream& stream) {
    const Text node = name("probe");
    const std::uint64_t traits = random_.next();
    return stream.process(
        [node, traits, witness = witness_] { return Probe(node, traits, witness); },
        {.stores = {Probe::rows_of(node), Probe::timers_of(node, traits)}});
  }

  Random random_;
  std::shared_ptr<Witness> witness_;
  StreamsBuilder builder_;
  int names_ = 0;
};

}  // namespace

Topology random_topology(std::uint64_t seed, const std::shared_ptr<Witness>& witness) {
  return Generator(seed, witness).build();
}

}  // namespace weir::testing_support
