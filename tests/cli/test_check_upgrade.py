"""`weir check-upgrade`."""

import json
import re
from typing import Any

from command_case import FAILED, HELD, CommandCase
from nodes import FILTER, OTHER, OUT, STREAM, Node, counting, final_counts, tumbling

GENERATED = "KSTREAM-AGGREGATE-STATE-STORE-0000000001"
NAMED = counting(store="counts")
Found = set[tuple[str, str]]


def least_description(store: Node | None = None, subtopology: int = 0) -> dict[str, Any]:
    """A description with only the fields that are required."""
    serdes = {"key": {"encoding": "string"}, "value": {"encoding": "json"}}
    source = {"name": "source", "kind": "source", "topic": "in", "repartition": False, **serdes}
    counts = {"name": "counts", "kind": "key_value", "logged": True, "persistent": True}
    ours = {
        "global": False,
        "nodes": [
            {**source, "children": ["count"]},
            {"name": "count", "kind": "aggregate", "children": [], "stores": ["counts"]},
        ],
        "stores": [
            {**counts, **serdes, "value": {"encoding": "long"}, "unnamed": False, **(store or {})}
        ],
    }
    other = {**source, "name": "other", "topic": "other", "children": []}
    before = [{"global": False, "nodes": [other], "stores": []}] * subtopology
    return {"format": 1, "subtopologies": [*before, ours]}


class CheckUpgradeTest(CommandCase):
    def file(self, name: str, content: Any) -> str:
        if isinstance(content, list):
            content = {"topology": content}
        return self.write(name, json.dumps({"format": 1, **content}))

    def check(self, old: Any, new: Any, losses: Found, warnings: Found | None = None) -> Any:
        files = [self.file("old.json", old), self.file("new.json", new)]
        (result,) = self.weir_json(FAILED if losses else HELD, "check-upgrade", *files)
        self.assertEqual(result["passed"], not losses)
        for loses, expected in [(True, losses), (False, warnings)]:
            found = {(c["kind"], c["name"]) for c in result["changes"] if c["loses_state"] == loses}
            if expected is not None:
                self.assertEqual(found, expected)
        return result

    def described(self, *subject: str) -> Any:
        return json.loads(self.weir(HELD, "describe", *subject, "--format", "json").stdout)

    def test_each_example_can_follow_itself(self) -> None:
        for example in self.weir_json(HELD, "list"):
            saved = self.described("--topology", example["name"])
            self.assertTrue(self.check(saved, saved, set(), set())["tasks_match"])

    def test_a_new_node_orphans_an_unnamed_store_but_not_a_named_one(self) -> None:
        result = self.check(counting(), counting(FILTER), {("orphaned_store", GENERATED)})
        self.assertFalse(result["tasks_match"])
        text = self.weir(FAILED, "check-upgrade", "old.json", "new.json").stdout
        self.assertIn(f"{GENERATED}-changelog", text)
        self.assertIn("If 'KSTREAM-AGGREGATE-STATE-STORE-0000000002' is the same store", text)
        result = self.check(NAMED, counting(FILTER, store="counts"), set(), set())
        self.assertTrue(result["tasks_match"])

    def test_a_new_filter_on_a_table_leaves_the_rows_that_were_sent(self) -> None:
        table: Node = {"op": "table", "topic": "in", "store": "rows", "id": "rows"}
        filtered = [table, FILTER, *OUT]
        self.check([table, *OUT], filtered, set(), {("table_filter", "KTABLE-FILTER-0000000002")})
        self.check(filtered, [table, *OUT], set(), set())
        # Its generated name shifts, or what it sends goes to a new topic.
        self.check(filtered, [table, {"op": "map_values", "value": 1}, FILTER, *OUT], set(), set())
        aside: list[Node] = [{**FILTER, "from": "rows"}, OUT[0], {"op": "to", "topic": "new"}]
        self.check([table, *OUT], [table, *OUT, *aside], set(), set())

    def test_a_description_that_marks_no_filters_gives_no_false_warning(self) -> None:
        def released(nodes: list[Node], name: str) -> Any:
            """With the filter or the map_values named so."""
            text = json.dumps(self.described(self.file("released.json", nodes)))
            text = re.sub(r'"filters_table": \w+, ', "", text)
            self.assertNotIn("filters_table", text)
            return json.loads(re.sub(r"KTABLE-(FILTER|MAPVALUES)-\d+", name, text))

        table: Node = {"op": "table", "topic": "in", "store": "rows"}
        filtered = [table, FILTER, *OUT]
        for name in ["KTABLE-FILTER-0000000007", "in-stock"]:
            self.check(released(filtered, name), filtered, set(), set())
        mapped = released([table, {"op": "map_values", "value": 1}, *OUT], r"\g<0>")
        self.check(mapped, filtered, set(), {("table_filter", "KTABLE-FILTER-0000000002")})

    def test_a_generated_name_that_passes_to_another_node_is_a_loss(self) -> None:
        def branches(*topics: str) -> list[Node]:
            count = {"op": "aggregate", "fn": "count"}
            return [node for topic in topics for node in [{**STREAM, "topic": topic}, count]]

        second = "KSTREAM-AGGREGATE-STATE-STORE-0000000004"
        self.check(
            branches("a", "b"), branches("b", "a"), {("inputs", GENERATED), ("inputs", second)}
        )

    def test_a_renamed_repartition_takes_its_records_and_the_stream_time_with_it(self) -> None:
        shuffle = {"op": "repartition"}
        old = counting(shuffle, store="counts", window=tumbling(10))
        new = counting(FILTER, shuffle, store="counts", window=tumbling(10))
        topic = "KSTREAM-REPARTITION-0000000001-repartition"
        self.check(old, new, {("orphaned_topic", topic), ("stream_time", "counts")})

    def test_windows(self) -> None:
        def windowed(window: Node) -> list[Node]:
            return counting(store="counts", window=window)

        old = windowed(tumbling(10, grace=5))
        window = {("window", "counts")}
        self.check(old, windowed(tumbling(20, grace=5)), window, {("serde", "out")})
        self.check(old, windowed({"type": "hopping", "size": 10, "advance": 5}), window)
        self.check(old, windowed(tumbling(10, grace=9)), set(), window)
        self.check(old, windowed(tumbling(10)), set(), window)
        self.check(old, NAMED, {("store_kind", "counts")})
        kept = windowed(tumbling(10, grace=5, retention=99))
        self.check(old, kept, set(), {("retention", "counts")})
        self.check(kept, old, {("retention", "counts")})
        self.check(
            final_counts(window=tumbling(10)),
            final_counts(window=tumbling(20)),
            {("window", "counts"), ("window", "held")},
        )

    def test_an_explicit_retention_counts_even_if_it_follows_the_grace(self) -> None:
        old = counting(store="counts", window=tumbling(10, grace=50, retention=200))
        new = counting(store="counts", window=tumbling(10, retention=150))
        self.check(old, new, {("retention", "counts")})

    def test_results_that_wait_for_the_close_can_be_lost(self) -> None:
        def emitting(emit: str, grace: int) -> list[Node]:
            return counting(store="counts", window=tumbling(10, grace=grace), emit=emit)

        window = {("window", "counts")}
        self.check(emitting("on_close", 5), emitting("on_close", 0), window)
        self.check(emitting("on_close", 5), emitting("on_update", 5), window)
        self.check(emitting("on_close", 5), emitting("on_close", 9), set(), window)
        self.check(emitting("on_update", 5), emitting("on_close", 0), set(), window)

    def test_a_joins_sides_and_reach(self) -> None:
        def joining(left: str, right: str, before: int, after: int) -> list[Node]:
            sources: list[Node] = [{**STREAM, "topic": topic, "id": topic} for topic in "ab"]
            window = {"before": before, "after": after}
            return [
                *sources,
                {"op": "join", "from": left, "with": right, "window": window, "store": "j"},
            ]

        stores = ["j-this-join-store", "j-other-join-store"]
        old = joining("a", "b", 10, 0)
        self.check(old, joining("a", "b", 0, 10), set(), {("window", each) for each in stores})
        self.check(old, joining("b", "a", 10, 0), {("inputs", each) for each in stores})

    def test_serdes(self) -> None:
        self.check(NAMED, counting(store="counts", fn="sum"), {("serde", "counts")})
        as_long = {"topology": NAMED, "topics": {"out": {"value": "long"}}}
        self.check(NAMED, as_long, set(), {("serde", "out")})

    def test_partitions_matter_where_there_is_state(self) -> None:
        def with_three(topology: list[Node]) -> dict[str, Any]:
            return {"topology": topology, "topics": {"in": {"partitions": 3}}}

        self.check(NAMED, with_three(NAMED), {("partitions", "counts")}, {("partitions", "in")})
        self.check([STREAM], with_three([STREAM]), set(), {("partitions", "in")})
        saved = self.described(self.file("three.json", with_three(NAMED)))
        self.check(saved, NAMED, {("partitions", "counts")})
        fixed = [counting({"op": "repartition", "partitions": n}, store="counts") for n in (2, 4)]
        topic = "KSTREAM-REPARTITION-0000000001-repartition"
        self.check(fixed[0], with_three(fixed[0]), set(), {("partitions", "in")})
        self.check(fixed[0], fixed[1], {("partitions", "counts"), ("partitions", topic)})

    def test_a_store_that_moves_is_lost_only_without_a_changelog(self) -> None:
        moved = ("moved_store", "counts")
        result = self.check(NAMED, OTHER + NAMED, set(), {moved, ("inputs", "other")})
        self.assertFalse(result["tasks_match"])
        unlogged = {"logged": False}
        self.check(least_description(unlogged), least_description(unlogged, subtopology=1), {moved})

    def test_logging_cannot_be_switched_either_way(self) -> None:
        unlogged = least_description({"logged": False})
        self.check(least_description(), unlogged, {("logging", "counts")})
        self.check(unlogged, least_description(), {("logging", "counts")})
        self.check(least_description(), least_description({"persistent": False}), set(), set())

    def test_a_table_can_gain_a_history_but_not_lose_it(self) -> None:
        table = {"op": "table", "topic": "in", "store": "rows"}
        versioned = [{**table, "history": 99}, *OUT]
        self.check([table, *OUT], versioned, set(), {("store_kind", "rows")})
        self.check(versioned, [table, *OUT], {("store_kind", "rows")})

    def test_another_application_id_orphans_everything(self) -> None:
        old, new = ({"topology": NAMED, "config": {"application.id": name}} for name in "ab")
        self.check(old, new, {("application_id", "a")})

    def test_an_early_description_is_read_and_its_gaps_are_named(self) -> None:
        result = self.check(least_description(), NAMED, set(), set())
        self.assertIn("the partitions of the inputs", result["not_checked"][-1])

    def test_wrong_input_is_refused_with_its_place(self) -> None:
        good = self.file("good.json", NAMED)
        self.assert_refused(["check-upgrade", good], "new")
        self.assert_refused(["check-upgrade", good, "absent.json"], "absent.json")
        for content, phrase in [
            ({}, "neither a scenario"),
            ({"subtopologies": []}, "at least one topic"),
            ({**least_description(), "format": 2}, "format 2 is newer"),
            (least_description({"logged": "yes"}), "subtopologies[0].stores[0].logged"),
        ]:
            self.assert_refused(["check-upgrade", self.file("bad.json", content), good], phrase)
