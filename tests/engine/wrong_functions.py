"""The compiler's first error for a wrong function is short, and says what was wanted.

Takes the C++ compiler's command. All cases are compiled in one run, each on a line of its own.
"""

import re
import subprocess
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "engine/include"
LONGEST = 320

START = """
#include <weir/aggregator.hpp>
#include <weir/clients.hpp>
#include <weir/effect.hpp>
#include <weir/json.hpp>
#include <weir/listeners.hpp>
#include <weir/streams.hpp>
using namespace std::chrono_literals;
using Text = std::string;
struct Order { int cents; };
struct OfNumbers : weir::Processor<Text, int> { void process(const Record&, Context&) override {} };
extern weir::StreamsBuilder builder;
extern weir::KStream<Text, Order> stream;
extern weir::KTable<Text, Order> table;
extern weir::KTable<weir::Windowed<Text>, Order> windows;
extern weir::GlobalKTable<Text, Order> global;
extern weir::KGroupedStream<Text, Order> grouped;
extern weir::SessionWindowedKStream<Text, Order> sessions;
extern weir::CogroupedKStream<Text, int> cogrouped;
extern weir::KGroupedTable<Text, Order> regrouped;
extern weir::JoinWindows near;
extern weir::Topology topology;
extern weir::TopologyNode<Text, Order> node;
extern weir::KeyValueStoreSpec<Text, int> store;
extern weir::ProcessorContext context;
extern weir::plain::Consumer consumer;
extern weir::Serde<int> serde;
"""
# Not macros, since an error in one would have the line of its definition.
SHORTHANDS = {
    "WRONG": "[](Order*) { return 1; }",
    "ZERO": "[] { return 0; }",
    "ADD": "[](const Text&, const Order& order, int sum) { return sum + order.cents; }",
    "KEY": "[](const Order&) { return Text(); }",
    "JOIN": "[](const Order&, const Order&) { return 1; }",
    "FIRST": "[](Order first, const Order&) { return first; }",
    "TYPED": "weir::Materialized<Text, int>{}",
}
PREDICATE = "predicate must be bool(const K& key, const V& value)"
MAPPER = "mapper must be NewValue(const K& key, const V& value)"
SELECTOR = "selector must be NewKey(const K& key, const V& value)"
PAIR = "must be std::pair<NewKey, NewValue>(const K& key, const V& value)"
ACTION = "action must be void(const K& key, const V& value)"
JOINER = "joiner must be Result(const V& left, const R& right)"
LEFT = "joiner must be Result(const V& left, const std::optional<R>& right)"
OUTER = "joiner must be Result(const std::optional<V>& left, const std::optional<R>& right)"
FOREIGN = "selector must be TableKey(const K& key, const V& value)"
REDUCER = "reducer must be V(V so_far, const V& value)"
INITIALIZER = "initializer must be Aggregate()"
AGGREGATOR = "aggregator must be Aggregate(const K& key, const V& value, Aggregate so_far)"
MERGER = "merger must be Aggregate(const K& key, const Aggregate& earlier, const Aggregate& later)"
SUPPLIER = "derives from weir::Processor<K, V, ...>"
CHOOSER = "chooser must be std::string(const K& key, const V& value)"
EXTRACTOR = "extractor must be weir::Timestamp(const K& key, const V& value)"
PARTITIONER = "partitioner must be std::int32_t(const K& key, std::int32_t partitions)"

CASES = [
    ('stream.filter(WRONG).to("out")', PREDICATE),
    ('stream.filter_not([](const Order&) { return Text(); }, "name")', PREDICATE),
    ("stream.filter([n = 0](const Order&) mutable { return ++n > 1; })", "no mutable lambda"),
    ("stream.filter([p = std::make_unique<int>()](const Order&) { return true; })", "copyable"),
    ("stream.split().branch(WRONG)", PREDICATE),
    ("stream.map(KEY)", PAIR),
    ("stream.map_values([](const Order&) {})", MAPPER),
    ("stream.map_values([](Order&) { return 1; })", MAPPER),
    ("stream.flat_map(KEY)", "std::vector<std::pair<NewKey, NewValue>>(const K& key"),
    ("stream.flat_map_values(WRONG)", "std::vector<NewValue>(const K& key"),
    ("stream.select_key(WRONG)", SELECTOR),
    ('stream.group_by(WRONG, {.key_serde = serde, .name = "name"})', SELECTOR),
    ("stream.peek(KEY)", ACTION),
    ("stream.for_each(WRONG)", ACTION),
    ('stream.to({"a", "b"}, WRONG)', CHOOSER),
    ('stream.to("out", {.partitioner = WRONG})', PARTITIONER),
    ("stream.repartition({.partitioner = [](const Text& key, int) { return key; }})", PARTITIONER),
    ('builder.stream<Text, Order>("in", {.timestamp = WRONG})', EXTRACTOR),
    ('builder.stream<Text, Order>("in", {.timestamp = KEY})', EXTRACTOR),
    ("stream.join(table, WRONG)", JOINER),
    ('stream.left_join(table, JOIN, {.name = "name"})', LEFT),
    ("stream.join(global, WRONG, JOIN)", FOREIGN),
    ("stream.join(global, KEY, WRONG)", JOINER),
    ("stream.left_join(global, KEY, JOIN)", LEFT),
    ("stream.join(stream, WRONG, near)", JOINER),
    ("stream.left_join(stream, JOIN, near)", LEFT),
    ("stream.outer_join(stream, JOIN, near)", OUTER),
    ("stream.process([] { return OfNumbers(); }, {.stores = {store}})", SUPPLIER),
    ("stream.process(OfNumbers())", SUPPLIER),
    ("stream.process_values(ZERO)", "derives from weir::ValueProcessor<K, V, ...>"),
    ("table.filter(WRONG)", PREDICATE),
    ("table.filter_not(WRONG)", PREDICATE),
    ('table.map_values(WRONG, {.store = "store", .value_serde = serde})', MAPPER),
    ("table.group_by(KEY)", PAIR),
    ("windows.group_by_window(WRONG)", SELECTOR),
    ("table.join(table, WRONG, TYPED)", JOINER),
    ('table.left_join(table, JOIN, {.store = "store"})', LEFT),
    ("table.outer_join(table, JOIN)", OUTER),
    ("table.join(table, WRONG, JOIN)", FOREIGN),
    ("table.join(table, KEY, WRONG, TYPED)", JOINER),
    ("table.left_join(table, KEY, JOIN)", LEFT),
    ('grouped.reduce(JOIN, "store")', REDUCER),
    ("grouped.aggregate(0, ADD)", INITIALIZER),
    ('grouped.aggregate(ZERO, [](int sum, const Order&) { return sum; }, "store")', AGGREGATOR),
    ("grouped.windowed_by(weir::tumbling(1s)).aggregate(ZERO, WRONG)", AGGREGATOR),
    ("grouped.windowed_by(weir::tumbling(1s)).divert_late(WRONG)", "void(weir::KStream<K, V>"),
    ("sessions.divert_late(WRONG)", "void(weir::KStream<K, V>"),
    ("sessions.aggregate(ZERO, WRONG, WRONG)", AGGREGATOR),
    ("sessions.aggregate(ZERO, ADD, [](int a, int b) { return a + b; })", MERGER),
    ("grouped.cogroup<int>(WRONG)", AGGREGATOR),
    ("cogrouped.cogroup(grouped, WRONG)", AGGREGATOR),
    ("cogrouped.aggregate(WRONG)", "std::function<int"),
    ("cogrouped.windowed_by(weir::session(1s)).aggregate(ZERO, WRONG)", MERGER),
    ("regrouped.reduce(FIRST, WRONG)", REDUCER),
    ("regrouped.aggregate(WRONG, ADD, ADD)", INITIALIZER),
    ("regrouped.aggregate(ZERO, WRONG, ADD)", AGGREGATOR),
    ('regrouped.aggregate(ZERO, ADD, WRONG, {.store = "store"})', "subtractor must be Aggregate("),
    ('topology.add_processor("name", [] { return OfNumbers(); }, {node})', SUPPLIER),
    ('topology.add_sink("name", {"a", "b"}, WRONG, {node})', CHOOSER),
    ('topology.add_global_store(store, "in", WRONG)', SUPPLIER),
    ('builder.add_global_store(store, "in", ZERO)', SUPPLIER),
    ("context.timers(weir::TimersSpec<Text>(), WRONG)", "void(const K& key, weir::Timestamp due)"),
    ("context.schedule(1s, weir::TimeDomain::wall_clock, ZERO)", "std::function<void"),
    ("weir::aggregator(stream, WRONG, weir::AggregatorSpec<Order, int>())", SELECTOR),
    ("weir::AggregatorSpec<Order, int>{.combine = WRONG}", "void(A& value, const E& event)"),
    ("weir::AggregatorSpec<Order, int>{.event_id = WRONG}", "std::string(const E& event)"),
    ("weir::Condition<int>::holds(WRONG)", "std::function<bool"),
    ('weir::Effect<Order>({.name = "name", .perform = WRONG})', "Reply(const Request& request)"),
    ("weir::Listeners{.log = WRONG}", "void(weir::LogLevel, std::string_view)"),
    ('consumer.subscribe({"in"}, {.on_lost = WRONG})', "void(const weir::plain::Partitions&"),
    ("weir::Serde<Order>(KEY, WRONG)", "void(const T& value, weir::Bytes& out)"),
    ("weir::default_serde<Order>()", "ThereIsNoDefaultSerdeFor<Order>"),
    ("weir::json_serde<Order>()", "ThereIsNoJsonSerdeFor<Order>"),
]


def first_errors(output: str) -> dict[int, str]:
    """By line of the source. g++ names that line before an error in a header, and clang after."""
    first: dict[int, str] = {}
    led_here = None
    unplaced = None
    for line in output.splitlines():
        place = re.match(r"<stdin>:(\d+):\d+:", line)
        error = re.search(r" error: (.*)", line)
        if place and error:
            first.setdefault(int(place[1]), error[1])
        elif error and led_here:
            first.setdefault(led_here, error[1])
        elif error:
            unplaced = error[1]
        elif place and "required from" in line:
            led_here = int(place[1])
        elif place and unplaced:
            first.setdefault(int(place[1]), unplaced)
            unplaced = None
    return first


def main() -> None:
    source = START + "".join(f"void f{i}() {{ {call}; }}\n" for i, (call, _) in enumerate(CASES))
    source = re.sub("|".join(SHORTHANDS), lambda name: SHORTHANDS[name[0]], source)
    limit = ["-ferror-limit=0"] if "clang" in sys.argv[1] else []
    compiled = subprocess.run(
        [*sys.argv[1:], *limit, "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"],
        input=source,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = first_errors(compiled.stderr)
    wrong = [
        f"{call}\n  wanted: {wanted}\n  got: {error}"
        for line, (call, wanted) in enumerate(CASES, START.count("\n") + 1)
        if wanted not in (error := errors.get(line, "no error")) or len(error) > LONGEST
    ]
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()
