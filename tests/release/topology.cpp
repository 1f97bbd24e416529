// A user's program, as it was written against release 0.1.0. stories.py has its input and results.
#include "topology.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <weir/aggregator.hpp>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

// RocksDB writes the host's name into its table files, and the fixtures must not have the real one.
extern "C" int gethostname(char* name, std::size_t len) noexcept {
  std::strncpy(name, "localhost", len);
  return 0;
}

namespace pinned {
namespace {

using namespace std::chrono_literals;
using Text = std::string;
using Maybe = std::optional<Text>;
using Stream = weir::KStream<Text, Text>;

// Leaves records unread while the fixtures are written: a task waits at the key "@part" in any
// topic whose name contains "part", and the other tasks go on. Only a source's serde is shown
// headers, so they tell it from the operator that writes the topic.
weir::Serde<Text> stalling_keys() {
  const bool stalls = std::getenv("WEIR_PINNING") != nullptr;
  return {[](const Text& key, weir::Bytes& out, const weir::SerdeContext&) { out += key; },
          [stalls](weir::BytesView key, const weir::SerdeContext& context) {
            if (stalls && !context.headers.empty() && key.starts_with('@') &&
                context.topic.find(key.substr(1)) != Text::npos)
              throw weir::RetryableError("left for a later release");
            return Text(key);
          },
          {weir::Encoding::string}};
}

// An aggregate is its records' letters, sorted, so it shows which were lost or counted twice.
Text add(const Text& letters, const Text& more) {
  Text all = letters + more;
  std::ranges::sort(all);
  return all;
}

Text subtract(const Text& letters, const Text& letter) {
  Text rest = letters;
  return rest.erase(rest.find(letter), 1);
}

Text pair_of(const Maybe& left, const Maybe& right) {
  return left.value_or("none") + "+" + right.value_or("none");
}

void report(const Text& story, const Stream& results) {
  results.select_key([story](const Text& key, const Text&) { return story + " " + key; })
      .to("pinned-results");
}

void report(const Text& story, const weir::KTable<weir::Windowed<Text>, Text>& results) {
  report(story, results.to_stream().select_key([](const weir::Windowed<Text>& key, const Text&) {
    return key.key + " " + std::to_string(key.window.start) + "-" + std::to_string(key.window.end);
  }));
}

const weir::TimersSpec<Text> reminders{.name = "reminders",
                                       .domain = weir::TimeDomain::stream_time};

class Remind : public weir::Processor<Text, Text> {
  void init(Context& context) override {
    timers_ = context.timers(reminders, [&context](const Text& key, weir::Timestamp due) {
      context.forward(key, std::to_string(due));
    });
    context.schedule(500ms, weir::TimeDomain::stream_time, [&context](weir::Timestamp now) {
      context.forward("punctuation", std::to_string(now));
    });
  }

  void process(const Record& record, Context& /*context*/) override {
    timers_.set(record.key, record.timestamp + 300);
  }

  weir::Timers<Text> timers_;
};

void add_letters(weir::StreamsBuilder& builder) {
  const Stream letters = builder.stream<Text, Text>("pinned-letters");
  const auto by_key = letters.group_by_key();
  const auto table = by_key.reduce(add, "table");
  report("table", table.to_stream());
  report("time-limit",
         table.suppress(weir::until_time_limit(500ms).stored_in("time-limit")).to_stream());
  report("unlogged-table",
         by_key.reduce(add, {.store = "unlogged-table", .logged = false}).to_stream());
  report("tumbling", by_key.windowed_by(weir::tumbling(100ms))
                         .reduce(add, "tumbling")
                         .suppress(weir::until_window_closes().stored_in("tumbling-held")));
  report("hopping",
         by_key.windowed_by(weir::hopping(100ms, 50ms).emit(weir::EmitStrategy::on_close))
             .reduce(add, "hopping"));
  report("timers", letters.process([] { return Remind(); }, {.stores = {reminders}}));
}

void add_visits(weir::StreamsBuilder& builder) {
  const auto by_key = builder.stream<Text, Text>("pinned-visits").group_by_key();
  const auto both_ways = [&](const Text& name, const auto& windows) {
    report(name, by_key.windowed_by(windows)
                     .reduce(add, {.store = name})
                     .suppress(weir::until_window_closes().stored_in(name + "-held")));
    report("unlogged-" + name, by_key.windowed_by(windows.emit(weir::EmitStrategy::on_close))
                                   .reduce(add, {.store = "unlogged-" + name, .logged = false}));
  };
  both_ways("sliding", weir::sliding(100ms).grace(200ms));
  both_ways("session", weir::session(50ms).grace(200ms));
}

void add_joins(weir::StreamsBuilder& builder) {
  const Stream left = builder.stream<Text, Text>("pinned-left");
  const Stream right = builder.stream<Text, Text>("pinned-right");
  report("join",
         left.outer_join(right, pair_of, {.before = 100ms, .grace = 100ms}, {.store = "pairs"}));

  const Stream orders = builder.stream<Text, Text>("pinned-orders");
  const auto prices =
      builder.table<Text, Text>("pinned-prices", {}, {.store = "prices", .history = 1000ms});
  report("versioned", orders.left_join(prices, pair_of, {.grace = 200ms, .store = "orders-held"}));

  const auto names = builder.global_table<Text, Text>("pinned-names", {}, {.store = "names"});
  report("global", orders.join(names, [](const Text& key, const Text&) { return key; }, pair_of));

  const auto pets =
      builder.table<Text, Text>("pinned-pets", {.key_serde = stalling_keys()}, {.store = "pets"});
  const auto owners = builder.table<Text, Text>("pinned-owners", {.key_serde = stalling_keys()},
                                                {.store = "owners"});
  const auto owner_of = [](const Text& owner) { return owner; };
  report("foreign-key", pets.join(owners, owner_of, pair_of, {.name = "owned"}).to_stream());
}

void add_regrouping(weir::StreamsBuilder& builder) {
  report("regroup",
         builder.table<Text, Text>("pinned-homes", {}, {.store = "homes"})
             .suppress(weir::until_time_limit(200ms).stored_in("homes-held"))
             .group_by([](const Text& person, const Text& city) { return std::pair(city, person); },
                       {.key_serde = stalling_keys(), .name = "cities"})
             .reduce(add, subtract, {.store = "residents"})
             .to_stream());
}

void add_aggregator(weir::StreamsBuilder& builder) {
  const weir::AggregatorSpec<Text, Text> spec{
      .name = "parts",
      .combine = [](Text& letters, const Text& letter) { letters = add(letters, letter); },
      .event_id = [](const Text& letter) { return letter; },
      .event_type = [](const Text& letter) { return letter; },
      .complete_when = weir::Condition<Text>::all_of({"a", "b", "c"}),
      .timeout = {500ms, weir::Since::first_event, weir::TimeDomain::stream_time},
      .retention = {600ms, weir::TimeDomain::stream_time},
      .stragglers = weir::Stragglers::correct};
  const auto in_words = [](const weir::Aggregated<Text>& result) {
    constexpr std::array statuses{"open ", "completed ", "failed ", "timed out ", "overflowed "};
    return statuses.at(static_cast<std::size_t>(result.status)) + result.value;
  };
  report("aggregator", weir::aggregator(builder.stream<Text, Text>("pinned-parts"), spec)
                           .merged()
                           .map_values(in_words));
}

// Two tasks send to one, whose window closes once an advance has come from both.
void add_advance(weir::StreamsBuilder& builder) {
  report("advance", builder.stream<Text, Text>("pinned-ticks", {.key_serde = stalling_keys()})
                        .filter([](const Text& letter) { return letter != "skip"; })
                        .repartition({.partitions = 1, .name = "gathered"})
                        .group_by_key()
                        .windowed_by(weir::tumbling(10ms).emit(weir::EmitStrategy::on_close))
                        .reduce(add, "gathered"));
}

const weir::Registration every_store_registration({
    .name = "every-store",
    .summary = "Has a store of every kind",
    .topology = every_store,
});

}  // namespace

weir::Topology every_store() {
  weir::StreamsBuilder builder;
  add_letters(builder);
  add_visits(builder);
  add_joins(builder);
  add_regrouping(builder);
  add_aggregator(builder);
  add_advance(builder);
  return builder.build();
}

}  // namespace pinned
