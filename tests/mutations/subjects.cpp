// Right topologies that, with the examples, have every kind of operator and of store. Each is
// small, so that a mistake in one operator is not hidden by those behind it.
#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace weir::subjects {
namespace {

using namespace std::chrono_literals;
using Text = std::string;
using MaybeText = std::optional<Text>;
using Wiring = std::function<void(StreamsBuilder&)>;

// Few keys and values, which can stand for each other, and times that often meet or come late.
// Topics whose names end in "rows" are tables, and get deletes.
std::vector<InputRecord> crowded_records(const std::vector<Text>& topics, Random& random) {
  std::vector<InputRecord> records(5 + random.below(26));
  Timestamp now = 0;
  for (InputRecord& record : records) {
    now += random.between(0, 3);
    record.topic = random.pick(topics);
    record.key = std::to_string(random.below(3));
    record.timestamp = random.one_in(4) ? std::max<Timestamp>(0, now - random.between(1, 9)) : now;
    if (!record.topic.ends_with("rows") || !random.one_in(5))
      record.value = std::to_string(random.below(4));
    if (random.one_in(4)) record.headers = {{"h", record.key}};
  }
  return records;
}

Registration subject(Text name, std::vector<Text> topics, Wiring wire) {
  return Registration({.name = std::move(name),
                       .topology =
                           [wire = std::move(wire)] {
                             StreamsBuilder builder;
                             wire(builder);
                             return builder.build();
                           },
                       .inputs = [topics = std::move(topics)](
                                     Random& random) { return crowded_records(topics, random); }});
}

KStream<Text, Text> stream(StreamsBuilder& builder, const Text& topic) {
  return builder.stream<Text, Text>(topic);
}

KTable<Text, Text> table(StreamsBuilder& builder, const Text& topic) {
  return builder.table<Text, Text>(topic);
}

KTable<Text, Text> versioned_table(StreamsBuilder& builder, const Text& topic) {
  return builder.table<Text, Text>(topic, {}, {.store = topic, .history = 20ms});
}

const auto nothing = [] { return Text(); };
Text append(const Text& /*key*/, const Text& value, const Text& all) { return all + value; }
Text pair_of(const MaybeText& left, const MaybeText& right) {
  return left.value_or("-") + right.value_or("-");
}

const auto stateless = subject("stateless", {"a", "b"}, [](StreamsBuilder& builder) {
  const auto branches =
      stream(builder, "a")
          .merge(stream(builder, "b"))
          .flat_map_values([](const Text& value) { return std::vector{value, value + "'"}; })
          .select_key([](const Text&, const Text& value) { return value; })
          .repartition()
          .split();
  branches.branch([](const Text& key, const Text&) { return key < "1"; }).to("low");
  branches.default_branch().to({"middle", "high"}, [](const Text& key, const Text&) {
    return Text(key < "2" ? "middle" : "high");
  });
});

Wiring in_windows(const TimeWindows& windows, bool suppressed) {
  return [=](StreamsBuilder& builder) {
    const auto all =
        stream(builder, "a").group_by_key().windowed_by(windows).aggregate(nothing, append);
    (suppressed ? all.suppress(until_window_closes()) : all).to_stream().to("out");
  };
}

const auto hopping_windows =
    subject("hopping-windows", {"a"}, in_windows(hopping(6ms, 3ms).grace(2ms), true));
const auto windows_on_close = subject(
    "windows-on-close", {"a"}, in_windows(tumbling(5ms).emit(EmitStrategy::on_close), false));
const auto sliding_windows =
    subject("sliding-windows", {"a"}, in_windows(sliding(4ms).grace(2ms), false));

const auto sessions = subject("sessions", {"a"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .group_by_key()
      .windowed_by(session(3ms).grace(4ms))
      .aggregate(nothing, append, append)
      .to_stream()
      .to("out");
});

const auto cogroup = subject("cogroup", {"a", "b"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .group_by_key()
      .cogroup<Text>(append)
      .cogroup(stream(builder, "b").group_by_key(), append)
      .aggregate(nothing)
      .to_stream()
      .to("out");
});

const auto stream_join = subject("stream-join", {"a", "b"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .outer_join(stream(builder, "b"), pair_of, {.before = 3ms, .after = 2ms, .grace = 2ms})
      .to("out");
});

const auto lookups = subject("lookups", {"a", "rows", "global-rows"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .left_join(table(builder, "rows"), pair_of)
      .left_join(
          builder.global_table<Text, Text>("global-rows"),
          [](const Text& key, const Text&) { return key; }, pair_of)
      .to("out");
});

const auto buffered_join = subject("buffered-join", {"a", "rows"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .left_join(versioned_table(builder, "rows"), pair_of, {.grace = 5ms})
      .to("out");
});

const auto table_join = subject("table-join", {"a", "rows"}, [](StreamsBuilder& builder) {
  stream(builder, "a")
      .to_table()
      .filter([](const Text&, const Text& value) { return value != "0"; })
      .map_values([](const Text& value) { return value + value; })
      .outer_join(versioned_table(builder, "rows"), pair_of, {.store = "joined"})
      .to_stream()
      .to("out");
});

const auto foreign_key_join =
    subject("foreign-key-join", {"rows", "other-rows"}, [](StreamsBuilder& builder) {
      table(builder, "rows")
          .left_join(table(builder, "other-rows"), [](const Text& value) { return value; }, pair_of,
                     {.store = "joined"})
          .to_stream()
          .to("out");
    });

const auto regrouping = subject("regrouping", {"rows"}, [](StreamsBuilder& builder) {
  table(builder, "rows")
      .suppress(until_time_limit(3ms))
      .group_by([](const Text& key, const Text& value) { return std::pair(value, key); })
      .count()
      .to_stream()
      .to("out");
});

const KeyValueStoreSpec<Text, Text> codes{.name = "codes"};
const KeyValueStoreSpec<Text, Text> latest{.name = "latest", .persistent = false};
const WindowedStoreSpec<Text, Text> by_window{.name = "by-window", .size = 5ms, .retention = 15ms};
const SessionStoreSpec<Text, Text> by_session{.name = "by-session", .retention = 15ms};
const VersionedStoreSpec<Text, Text> by_version{.name = "by-version", .history = 15ms};
const TimersSpec<Text> deadlines{.name = "deadlines"};

class KeepCodes : public Processor<Text, Text> {
  void process(const Record& record, Context& context) override {
    context.store(codes).put(record.key, record.value);
  }
};

// Tells what each store had for a record, and then writes the record to all of them.
class UseEveryStore : public Processor<Text, Text> {
  void init(Context& context) override {
    timers_ = context.timers(deadlines, [&context](const Text& key, Timestamp) {
      context.forward(key, "due");
      context.store(latest).erase(key);
    });
    context.schedule(7ms, TimeDomain::stream_time, [&context](Timestamp) {
      for (const auto& [key, value] : context.store(latest).all()) context.forward(key, value);
    });
  }

  void process(const Record& record, Context& context) override {
    const Text& key = record.key;
    const Timestamp time = record.timestamp;
    Text seen = context.store(codes).get(key).value_or("-");
    for (const auto& row : context.store(by_window).fetch(key, 0, time)) seen += row.value;
    for (const auto& row : context.store(by_session).find_sessions(key, 0, time)) seen += row.value;
    if (const auto version = context.store(by_version).get(key, time)) seen += version->value;
    context.forward(key, seen);

    context.store(latest).put(key, record.value);
    context.store(by_window).put(key, time - time % 5, record.value);
    context.store(by_session).put(key, {time, time + 2}, record.value);
    context.store(by_version).put(key, record.value, time);
    timers_.set(key, time + 6);
  }

  Timers<Text> timers_;
};

const auto processors = subject("processors", {"a", "codes"}, [](StreamsBuilder& builder) {
  builder.add_global_store(codes, "codes", [] { return KeepCodes(); });
  stream(builder, "a")
      .process([] { return UseEveryStore(); },
               {.stores = {latest, by_window, by_session, by_version, deadlines}})
      .to("out");
});

}  // namespace
}  // namespace weir::subjects
