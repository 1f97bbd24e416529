"""Lint, in `weir describe` and `weir explore`. The rules for processors are tested in C++."""

import json

from command_case import HELD, CommandCase, produce
from nodes import FILTER, STREAM, Node, counting, final_counts, tumbling

GENERATED = "KSTREAM-AGGREGATE-STATE-STORE-0000000001"


class LintTest(CommandCase):
    def lint(self, topology: list[Node], **fields: object) -> list[tuple[str, str]]:
        file = self.scenario(topology=topology, **fields)
        output = self.weir(HELD, "describe", file, "--format", "json")
        return [(each["rule"], each["name"]) for each in json.loads(output.stdout)["lint"]]

    def test_a_store_is_unnamed_only_if_its_name_was_generated(self) -> None:
        self.assertEqual(self.lint(counting()), [("unnamed_store", GENERATED)])
        self.assertEqual(self.lint(counting(store="counts")), [])
        self.assertEqual(self.lint(counting(store=GENERATED)), [])

    def test_all_three_stores_of_an_outer_join_need_a_name(self) -> None:
        join = {"op": "join", "with": "right", "type": "outer", "window": {"before": 5}}
        sources: list[Node] = [{"op": "stream", "topic": "right", "id": "right"}, STREAM]
        self.assertEqual([rule for rule, _ in self.lint([*sources, join])], ["unnamed_store"] * 3)
        self.assertEqual(self.lint([*sources, {**join, "store": "pairs"}]), [])

    def test_a_global_table_needs_neither_a_name_nor_a_changelog(self) -> None:
        self.assertEqual(self.lint([{"op": "global_table", "topic": "rows"}, STREAM]), [])

    def test_a_suppress_buffer_needs_a_bound(self) -> None:
        window = tumbling(10)
        self.assertEqual(self.lint(final_counts(window=window)), [("unbounded_suppress", "held")])
        self.assertEqual(self.lint(final_counts(window=window, max_records=9)), [])

    def test_an_advance_with_its_unit_forgotten(self) -> None:
        for advance, found in [("1s", [("many_windows", "counts")]), ("1m", [])]:
            window = {"type": "hopping", "size": "1d", "advance": advance}
            self.assertEqual(self.lint(counting(store="counts", window=window)), found)

    def test_a_stream_is_filtered_on_its_way_to_a_table(self) -> None:
        table: Node = {"op": "to_table", "store": "rows"}
        found = [("filter_before_to_table", "KSTREAM-FILTER-0000000001")]
        self.assertEqual(self.lint([STREAM, FILTER, table]), found)
        rekey: Node = {"op": "select_key", "key": "$value"}
        self.assertEqual(self.lint([STREAM, FILTER, rekey, table]), found)
        self.assertEqual(self.lint([STREAM, rekey, table, FILTER]), [])
        self.assertEqual(self.lint([*counting(FILTER, store="counts")[:-1], table]), [])

    def test_a_stream_cannot_wait_for_a_table_that_it_feeds(self) -> None:
        events: Node = {**STREAM, "id": "events"}
        rekeyed: list[Node] = [{"op": "select_key", "key": "$value"}]
        rekeyed.append({"op": "to_table", "store": "rows", "id": "rows"})
        join: Node = {"op": "join", "with": "rows"}
        found = self.lint([events, *rekeyed, {**join, "from": "events"}])
        self.assertEqual([rule for rule, _ in found], ["lookup_in_cycle"])
        repartition: Node = {"op": "repartition", "from": "events"}
        self.assertEqual(self.lint([events, *rekeyed, repartition, join]), [])
        table: Node = {"op": "to_table", "store": "latest", "from": "events"}
        self.assertEqual(self.lint([events, *rekeyed, table, join]), [])

    def test_a_table_made_of_both_sides_of_a_cycle_can_trail(self) -> None:
        source: list[Node] = [{**STREAM, "id": "events"}, {"op": "repartition", "id": "again"}]
        rest: list[Node] = [
            {"op": "merge", "with": "again"},
            {"op": "aggregate", "fn": "count", "by": "$value", "store": "n", "id": "n"},
            {"op": "stream", "topic": "other"},
            {"op": "join", "with": "n"},
        ]
        found = self.lint([*source, {"op": "filter", "where": True, "from": "events"}, *rest])
        self.assertEqual([rule for rule, _ in found], ["lookup_in_cycle"])
        self.assertEqual(self.lint([*source, {"op": "repartition", "from": "events"}, *rest]), [])

    def test_a_table_can_run_ahead_only_of_results_that_are_held(self) -> None:
        join: Node = {"op": "join", "with": "users"}
        users: Node = {"op": "table", "topic": "users", "store": "users", "id": "users"}
        again: list[Node] = [{"op": "select_key", "key": "$value"}, join]
        self.assertEqual(self.lint([users, STREAM, join, *again]), [])
        count: Node = {"op": "aggregate", "fn": "count", "store": "n", "window": tumbling(10)}
        held: list[Node] = [
            STREAM,
            join,
            {**count, "emit": "on_close"},
            {"op": "to_stream"},
            *again,
        ]
        self.assertEqual([rule for rule, _ in self.lint([users, *held])], ["lookup_in_cycle"])
        self.assertEqual(self.lint([{**users, "history": 5}, *held]), [])

    def test_a_cycle_is_followed_through_repartitions_and_other_topics(self) -> None:
        chain: list[Node] = [STREAM, {"op": "repartition"}, {"op": "to", "topic": "mid"}]
        chain.append({"op": "stream", "topic": "mid"})
        self.assertEqual(self.lint([*chain, {"op": "to", "topic": "out"}]), [])
        self.assertEqual(self.lint([*chain, {"op": "to", "topic": "in"}]), [("topic_cycle", "in")])

    def test_a_regrouping_and_a_foreign_key_join_need_exactly_once(self) -> None:
        left = {"op": "table", "topic": "in", "store": "left"}
        right = {"op": "table", "topic": "right", "store": "right", "id": "right"}
        regroup = {"op": "aggregate", "fn": "count", "by": "$value", "store": "n"}
        join = {"op": "join", "with": "right", "store": "pairs"}
        for topology, count in [
            ([left, regroup], 1),
            ([right, left, {**join, "on": "$value"}], 1),
            ([right, left, join], 0),
            (counting(store="counts"), 0),
        ]:
            chosen = self.lint(topology, config={"processing.guarantee": "at_least_once"})
            more = [each for each in chosen if each not in self.lint(topology)]
            self.assertEqual([rule for rule, _ in more], ["needs_exactly_once"] * count)

    def test_no_example_has_any(self) -> None:
        for example in self.weir_json(HELD, "list"):
            self.assertEqual(self.weir(HELD, "describe", "--topology", example["name"]).stderr, "")

    def test_text_and_mermaid_have_it_on_standard_error_only(self) -> None:
        for style in ["text", "mermaid"]:
            done = self.weir(
                HELD, "describe", self.scenario(topology=counting()), "--format", style
            )
            self.assertNotIn("lint", done.stdout)
            self.assertIn(f"lint: unnamed_store: store '{GENERATED}'", done.stderr)

    def test_a_search_tells_it_once_and_still_holds(self) -> None:
        file = self.scenario(produce("a", 1), topology=counting())
        done = self.weir(HELD, "explore", file, "--runs", 4, "--jobs", 2, "--json")
        self.assertEqual(done.stderr.count("lint: unnamed_store"), 1)
        self.assertEqual([each["name"] for each in json.loads(done.stdout)["lint"]], [GENERATED])
