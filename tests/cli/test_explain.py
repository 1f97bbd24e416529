"""weir replay --explain. The expected paths are worked out from each topology's rules."""

import json
from collections import Counter
from typing import Any

from command_case import FAILED, FLIGHTS, HELD, ROOT, CommandCase
from stories import (
    AT_LEAST_ONCE,
    CRASH_BEFORE_COMMIT,
    EXACTLY_ONCE,
    FINAL_COUNTS,
    LATE,
    SOURCE,
    SUPPRESS,
    TO_OUT,
    count,
    record,
    send,
)

SINK = {"op": "to", "topic": "out"}


def stops(explained: Any, outcome: str) -> list[Any]:
    return [stop for stop in explained["path"] if stop["outcome"] == outcome]


def moved(stop: Any) -> tuple[int, str, int]:
    return stop["stream_time"], stop["moved_by"]["key"], stop["moved_by"]["offset"]


class ExplainCase(CommandCase):
    def explain(self, key: str, *steps: object, **fields: object) -> list[Any]:
        file = self.scenario(*steps, **fields)
        [result] = self.weir_json(HELD, "replay", file, "--explain", key)
        return result["explain"][0]["records"]


class TimeTest(ExplainCase):
    def test_a_result_a_drop_and_a_held_result(self) -> None:
        first, late, waiting = self.explain("a", *LATE, topology=FINAL_COUNTS)
        [described] = self.weir(
            HELD, "describe", "scenario.json", "--format", "json"
        ).stdout.splitlines()
        nodes = [node["name"] for node in json.loads(described)["subtopologies"][0]["nodes"]]
        self.assertEqual(list(dict.fromkeys(stop["node"] for stop in first["path"])), nodes)
        self.assertEqual(moved(stops(first, "released")[0]), (17, "b", 1))

        [drop] = stops(late, "dropped")
        self.assertEqual(
            (drop["reason"], drop["window"], drop["until"]), ("window closed", [0, 10], 15)
        )
        self.assertEqual(moved(drop), (17, "b", 1))

        [held] = stops(waiting, "held")
        self.assertEqual((held["window"], held["until"], moved(held)), ([10, 20], 25, (17, "b", 1)))

    def test_the_text_has_the_reason_the_time_and_the_mover(self) -> None:
        file = self.scenario(*LATE, topology=FINAL_COUNTS)
        self.assertIn(
            "drops it: window closed; window [0, 10) closed at 15; stream time was 17, "
            'moved there by "b" = 1 with time 17 (in/0, offset 1)',
            self.weir(HELD, "replay", file, "--explain", "a").stdout,
        )

    def test_an_advance_is_named_as_the_mover(self) -> None:
        steps = [send(record("a", 1)), {"advance_stream_time": {"to": 99}}, send(record("a", 2))]
        first, late = self.explain("a", *steps, topology=FINAL_COUNTS)
        self.assertEqual(stops(first, "released")[0]["moved_by"], "advance")
        self.assertEqual(stops(late, "dropped")[0]["moved_by"], "advance")

    def test_a_record_can_miss_some_hopping_windows(self) -> None:
        hopping = count({"type": "hopping", "size": 30, "advance": 10})
        steps = [send(record("b", 60)), send(record("a", 45))]
        [late] = self.explain("a", *steps, topology=[SOURCE, hopping, *TO_OUT])
        self.assertEqual([each["window"] for each in stops(late, "dropped")], [[20, 50], [30, 60]])
        self.assertEqual([each["window"] for each in stops(late, "stored")], [[40, 70]])

    def test_emit_on_close(self) -> None:
        first, _, waiting = self.explain(
            "a", *LATE, topology=[SOURCE, count(emit="on_close"), *TO_OUT]
        )
        self.assertEqual(moved(stops(first, "released")[0]), (17, "b", 1))
        self.assertEqual((first["outcome"], waiting["outcome"]), ("written", "held"))

    def test_a_record_goes_on_in_the_session_that_took_its_own_over(self) -> None:
        topology = [SOURCE, count({"type": "session", "gap": 10}), SUPPRESS, *TO_OUT]
        steps = [send(record(key, ts)) for key, ts in [("a", 1), ("a", 5), ("b", 50)]]
        for each in self.explain("a", *steps, topology=topology):
            self.assertIn('"a"@[1, 5) = 2', stops(each, "written")[0]["text"])

    def test_a_time_limit_and_a_full_buffer(self) -> None:
        limit = {"op": "suppress", "until": "time_limit", "wait": 100}
        limit |= {"max_records": 1, "when_full": "emit_early"}
        topology = [{"op": "table", "topic": "in"}, limit, *TO_OUT]
        steps = [send(record(key, ts)) for key, ts in [("a", 1), ("b", 2), ("a", 3)]]
        early, waiting = self.explain("a", *steps, topology=topology)
        self.assertIn("buffer is full", stops(early, "released")[0]["text"])
        self.assertEqual(stops(waiting, "held")[0]["until"], 103)

    def test_a_left_join_waits_for_a_partner(self) -> None:
        join = {"op": "join", "with": "right", "type": "left", "window": {"before": 10}}
        topology = [{"op": "stream", "topic": "other", "id": "right"}, SOURCE, join, SINK]
        records = [("a", 1), ("a", 2, 7, "other"), ("a", 50), ("b", 90, 7, "other"), ("a", 85)]
        steps = [send(record(*each)) for each in records]
        matched, _, alone, waiting = self.explain("a", *steps, topology=topology)
        self.assertIn("[1, 7]", stops(matched, "written")[0]["text"])
        self.assertEqual(moved(stops(alone, "released")[0]), (90, "b", 1))
        self.assertIn("[1, null]", stops(alone, "written")[0]["text"])
        self.assertEqual(stops(waiting, "held")[0]["reason"], "no partner yet")

    def test_a_table_join_with_grace_holds_records(self) -> None:
        table = {"op": "table", "topic": "other", "history": 1000, "id": "rows"}
        topology = [table, SOURCE, {"op": "join", "with": "rows", "grace": 10}, SINK]
        steps = [send(record(*each)) for each in [("a", 0, 7, "other"), ("a", 1), ("a", 20)]]
        _, joined, waiting = self.explain("a", *steps, topology=topology)
        self.assertEqual(moved(stops(joined, "released")[0]), (20, "a", 1))
        self.assertIn("[1, 7]", stops(joined, "written")[0]["text"])
        self.assertEqual(stops(waiting, "held")[0]["until"], 30)


class WayTest(ExplainCase):
    def test_across_a_repartition_and_a_cache(self) -> None:
        topology = [SOURCE, {"op": "aggregate", "fn": "count", "by": "$value"}, *TO_OUT]
        batch = send(record("a", 1, "x"), record("b", 2, "x"), record("c", 3, "y"))
        [result] = self.explain("a", batch, topology=topology, topics={"in": {"partitions": 3}})
        hop, output = stops(result, "written")
        self.assertIn("-repartition/", hop["text"])
        self.assertIn('"x" = 2 to out/0', output["text"])

    def test_the_mover_is_traced_back_through_a_repartition(self) -> None:
        steps = [send(record("a", 40, "x")), send(record("b", 1, "y"))]
        [late] = self.explain("b", *steps, topology=[SOURCE, count(by="$value"), *TO_OUT])
        mover = stops(late, "dropped")[0]["moved_by"]
        self.assertEqual((mover["topic"], mover["key"]), ("in", "a"))

    def test_a_filter_stops_a_record(self) -> None:
        topology = [SOURCE, {"op": "filter", "where": {"gt": ["$value", 5]}}, SINK]
        small, large = self.explain(
            "a", send(record("a", 1, 1), record("a", 2, 9)), topology=topology
        )
        self.assertEqual(
            (small["outcome"], small["path"][-1]["text"]), ("stopped", "filters it out")
        )
        self.assertEqual(large["outcome"], "written")

    def test_work_that_was_rolled_back_is_kept_apart(self) -> None:
        [result] = self.explain("a", *CRASH_BEFORE_COMMIT, config=EXACTLY_ONCE)
        writes = stops(result, "written")
        self.assertEqual([each["work"] for each in writes], ["rolled_back", "committed"])
        [result] = self.explain("a", *CRASH_BEFORE_COMMIT, config=AT_LEAST_ONCE)
        self.assertIn("readers see it", stops(result, "written")[0]["text"])

    def test_a_record_that_stops_the_application(self) -> None:
        throwing = [SOURCE, {"op": "flat_map_values", "values": "$value"}, SINK]
        for fields, node, cause in [
            ({"topology": throwing}, "KSTREAM-FLATMAPVALUES", "array"),
            ({"topology": [SOURCE, SINK]}, "KSTREAM-SOURCE", "no timestamp"),
        ]:
            bad = {**record("a", 1), **({"ts": None} if "SOURCE" in node else {})}
            file = self.scenario(send(bad), **fields)
            [result] = self.weir_json(FAILED, "replay", file, "--explain", "a")
            [explained] = result["explain"][0]["records"]
            [stop] = stops(explained, "failed")
            self.assertEqual(explained["outcome"], "failed")
            self.assertIn(node, stop["node"])
            self.assertIn(cause, stop["text"])

    def test_a_record_too_late_for_its_partner_is_told_from_one_that_came_first(self) -> None:
        other = {"op": "stream", "topic": "other", "id": "other"}
        join = {"op": "join", "with": "other", "window": {"before": 10}}
        late = {**record("a", 2), "topic": "other"}
        steps = [send(record("a", 1)), send(record("b", 100)), send(late)]
        first, second = self.explain("a", *steps, topology=[other, SOURCE, join, SINK])
        self.assertIn("no partner so far", stops(first, "stopped")[0]["text"])
        self.assertEqual(moved(stops(second, "stopped")[0]), (100, "b", 1))

    def test_a_record_that_nobody_read(self) -> None:
        [result] = self.explain("a", {"stop": {"instance": 0}}, send(record("a", 1)))
        self.assertEqual((result["outcome"], result["path"]), ("unread", []))

    def test_each_final_count_is_the_number_of_flights_that_lead_to_it(self) -> None:
        lines = (FLIGHTS / "flights.jsonl").read_text().splitlines()
        keys = {json.loads(line)["key"] for line in lines}
        flags = [f"--explain={key}" for key in keys]
        [result] = self.weir_json(HELD, "replay", FLIGHTS / "exactly-once.json", *flags)
        flights = [each for explained in result["explain"] for each in explained["records"]]
        self.assertEqual(len(flights), len(lines))
        self.assertEqual(sum(each["outcome"] == "dropped" for each in flights), result["dropped"])
        hour = 3_600_000
        self.assertEqual(
            Counter(
                (f["key"], f["ts"] // hour * hour) for f in flights if f["outcome"] == "written"
            ),
            {
                (r["key"], r["window"][0]): r["value"]
                for r in result["outputs"]["hourly-departures"]
            },
        )

    def test_following_a_run_changes_nothing(self) -> None:
        files = sorted((ROOT / "scenarios/corpus").iterdir())
        corpus = [file for file in files if '{"upgrade"' not in file.read_text()]
        followed = self.weir_json(HELD, "replay", *corpus, "--explain", "a", "--report", "r.html")
        for each in followed:
            del each["explain"]
        self.assertEqual(followed, self.weir_json(HELD, "replay", *corpus))


class KeyTest(ExplainCase):
    def test_a_key_that_is_not_there(self) -> None:
        file = self.scenario(send(record("alice", 1), record("bob", 1)))
        text = self.weir(HELD, "replay", file, "--explain", "alcie").stdout
        self.assertIn("No input record has the key 'alcie'. Did you mean 'alice'?", text)

    def test_a_key_that_the_topology_makes(self) -> None:
        topology = [SOURCE, {"op": "select_key", "key": "$value"}, SINK]
        found = self.explain("y", send(record("a", 1, "x"), record("b", 2, "y")), topology=topology)
        self.assertEqual([each["key"] for each in found], ["b"])

    def test_keys_that_are_no_strings(self) -> None:
        for encoding, key, other, written in [
            ("long", 2**62 + 1, 2**62, str(2**62 + 1)),
            ("json", {"a": 1, "b": 2}, {"a": 1}, '{"b": 2, "a": 1}'),
            ("string", None, "x", "null"),
        ]:
            batch = send(record(other, 1), record(key, 2))
            found = self.explain(written, batch, topics={"in": {"key": encoding}})
            self.assertEqual([each["key"] for each in found], [key])

    def test_a_real_cluster_cannot_be_followed(self) -> None:
        for flag in ["--explain", "--report"]:
            self.assert_refused(["replay", self.scenario(), flag, "a", "--brokers", ""], flag)
