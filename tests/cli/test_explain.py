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


def said(explained: Any) -> str:
    return "\n".join(stop["text"] for stop in explained["path"])


def row(key: str, ts: int, value: object = 7, **more: object) -> dict[str, Any]:
    return {**record(key, ts, value, "other"), **more}


class MissedJoinTest(ExplainCase):
    TABLE = {"op": "table", "topic": "other", "store": "rows", "id": "rows"}
    GLOBAL = {**TABLE, "op": "global_table"}
    VERSIONED = {**TABLE, "history": 100}
    STREAM = {"op": "stream", "topic": "other", "id": "rows"}

    def joined(self, other: list[Any], *records: object, **join: object) -> list[Any]:
        """The paths of the stream's records with the key a. Each record is a step."""
        topology = [*other, SOURCE, {"op": "join", "with": "rows", **join}, SINK]
        found = self.explain("a", *map(send, records), topology=topology)
        return [each for each in found if each["topic"] == "in"]

    def test_a_row_that_came_later(self) -> None:
        for table in [self.TABLE, self.GLOBAL, self.VERSIONED]:
            early, found = self.joined(
                [table], record("a", 1), row("b", 2), row("a", 5), record("a", 6)
            )
            [miss] = stops(early, "stopped")
            self.assertEqual(
                miss["text"],
                'finds no row for key "a" in rows, and passes nothing on; a row for that key '
                'came later: "a" = 7 with time 5 (other/0, offset 1)',
            )
            self.assertEqual(miss["came_later"]["offset"], 1)
            self.assertNotIn("no row", said(found))

    def test_a_row_that_never_came_and_one_that_was_deleted(self) -> None:
        for table in [self.TABLE, self.GLOBAL, self.VERSIONED]:
            [alone] = self.joined([table], row("b", 0), record("a", 1), type="left")
            self.assertIn("joins it with null; no row for that key ever came", said(alone))
            self.assertEqual(alone["outcome"], "written")
            [alone] = self.joined([table], row("a", 0), row("a", 1, None), record("a", 2))
            self.assertIn('the row had been deleted: "a" = null with time 1', said(alone))

    def test_a_global_join_names_the_key_that_it_looked_up(self) -> None:
        [early] = self.joined(
            [self.GLOBAL], row("a", 0), record("a", 1, "x"), row("x", 2), on="$value"
        )
        self.assertRegex(said(early), 'no row for key "x".*came later: "x" = 7')

    def test_a_row_that_the_join_does_not_see(self) -> None:
        [old] = self.joined([self.VERSIONED], row("a", 9), row("a", 5), record("a", 1))
        self.assertIn('first version is newer than this record: "a" = 7 with time 5', said(old))
        small = {"op": "filter", "where": {"lt": ["$value", 5]}, "id": "rows"}
        [hidden] = self.joined([{**self.TABLE, "id": "all"}, small], row("a", 0), record("a", 1))
        self.assertIn("is filtered out", said(hidden))

    def test_a_row_in_another_partition(self) -> None:
        topology = [self.TABLE, SOURCE, {"op": "join", "with": "rows"}, SINK]
        steps = [send(row("a", 0, partition=1)), send({**record("a", 1), "partition": 0})]
        topics = {"in": {"partitions": 2}, "other": {"partitions": 2}}
        waive = {"key_ownership": ["rows"]}
        _, missed = self.explain("a", *steps, topology=topology, topics=topics, waive=waive)
        self.assertIn('went to another task: "a" = 7 with time 0 (other/1', said(missed))

    def test_with_grace_each_released_record_has_its_own_answer(self) -> None:
        records = [record("a", 1), record("a", 4), row("a", 3), record("a", 50), row("a", 60)]
        missed, found, waiting = self.joined([self.VERSIONED], *records, grace=10)
        self.assertRegex(said(missed), "releases it.*\nfinds no row.*first version is newer")
        self.assertEqual([len(stops(each, "matched")) for each in (found, waiting)], [1, 0])

    def test_a_table_that_moves_on_releases_a_record_early(self) -> None:
        [early] = self.joined([self.VERSIONED], record("a", 1), row("a", 500), grace=10)
        self.assertRegex(said(early), "about to forget.*\nfinds no row.*came later")

    def test_partners_in_a_stream(self) -> None:
        window = {"before": 10, "after": 3}
        for records, phrase in [
            ([row("a", 23)], 'a partner came later, and has their result on its own path: "a"'),
            ([row("a", 24), row("a", 1)], 'outside the window: "a" = 7 with time 24'),
            ([row("b", 20)], "no partner ever came"),
            ([record("b", 900), row("a", 10)], 'came later, but too late: "a" = 7 with time 10'),
        ]:
            [first] = self.joined([self.STREAM], record("a", 20), *records, window=window)
            self.assertIn(phrase, said(first))
        records = [row("a", 20), row("b", 900), record("a", 20)]
        [late] = self.joined([self.STREAM], *records, window=window, type="left")
        self.assertRegex(said(late), "joined with null.*an earlier partner had expired")


def at(partition: int, key: str, ts: int) -> dict[str, Any]:
    return {**record(key, ts, "x"), "partition": partition}


def hasty(*steps: dict[str, Any]) -> list[dict[str, Any]]:
    return [{**step, "settle": False} for step in steps]


class HeldBackTest(ExplainCase):
    FIELDS: dict[str, Any] = {
        "topology": [SOURCE, count(by="$value"), *TO_OUT],
        "topics": {"in": {"partitions": 2}},
        "config": EXACTLY_ONCE,
    }
    BOTH = send(at(1, "b", 1), at(0, "a", 2))
    SLOW = hasty({"slow": {"topic": "in", "partition": 1, "for": "5s"}}, BOTH)

    def test_a_wait_for_a_slow_partition(self) -> None:
        steps = [*self.SLOW, {"advance": {"by": "9s"}}, send(at(0, "a", 3))]
        first, second = self.explain("a", *steps, **self.FIELDS)
        [wait] = stops(first, "waited")
        self.assertEqual((first["outcome"], wait["waits_for"]), ("written", "0_1"))
        self.assertRegex(
            wait["text"],
            r"^is held back for \d{4} ms: it waits for task 0_1, which is behind on in/1; "
            "in/1 is slow$",
        )
        [cause] = self.explain("b", *steps, **self.FIELDS)
        self.assertEqual(stops(second, "waited") + stops(cause, "waited"), [])

    def test_a_wait_that_lasts_when_an_expectation_fails(self) -> None:
        expect = {"expect": {"topic": "out", "table": {"x@[0, 10)": 2}}}
        file = self.scenario(*self.SLOW, *hasty({"advance": {"by": "1s"}}, expect), **self.FIELDS)
        [result] = self.weir_json(FAILED, "replay", file, "--explain", "a", "--report", "r.html")
        [explained] = result["explain"]
        [waiting] = explained["records"]
        self.assertEqual((waiting["outcome"], waiting["path"][-1]["reason"]), ("held", "held back"))
        self.assertIn("waits for task 0_1", waiting["path"][-1]["text"])
        self.assertIn("waits for task 0_1", explained["held_back"][0])
        self.assertIn(explained["held_back"][0][:40], (self.directory / "r.html").read_text())

    def test_the_state_of_the_upstream_instance(self) -> None:
        # One of the two has the upstream task, and not the task that waits.
        for fault, phrase in [("crash", "down"), ("pause", "paused"), ("disconnect", "cut off")]:
            texts = ""
            for instance, a, b in [(0, 0, 1), (0, 1, 0), (1, 0, 1), (1, 1, 0)]:
                steps = hasty({fault: {"instance": instance}}, send(at(b, "b", 1), at(a, "a", 2)))
                steps = [send(at(0, "first", 0)), *steps, {"advance": {"by": "1s"}}]
                [result] = self.explain("a", *steps, instances=2, **self.FIELDS)
                self.assertNotIn(f"instance {1 - instance} is {phrase}", said(result))
                texts += said(result)
            self.assertRegex(texts, f"waits for task 0_.*; instance . is {phrase}")

    def test_waits_for_a_healthy_task_are_not_told(self) -> None:
        for seed in range(10):
            steps = [
                *hasty(self.BOTH, {"advance": {"by": "1s"}}),
                send(at(0, "a", 4), at(1, "a", 3)),
            ]
            for each in self.explain("a", *steps, seed=seed, instances=2, **self.FIELDS):
                self.assertNotIn("held back", said(each))


class LimitedTimeTest(ExplainCase):
    """Final counts by key go on to windows by value. Task 0_1 still has window [20, 30) open."""

    REKEYED = [
        SOURCE,
        count(),
        SUPPRESS,
        {"op": "to_stream"},
        {"op": "select_key", "key": "$value"},
    ]
    SECOND = count({"type": "tumbling", "size": 10}, by="$value", store="second", emit="on_close")
    FIELDS: dict[str, Any] = {
        "topology": [SOURCE, count(), SUPPRESS, {"op": "to_stream"}, SECOND, *TO_OUT],
        "topics": {"in": {"partitions": 2}},
        "config": EXACTLY_ONCE,
    }
    STEPS = [
        send(at(1, "b", 25)),
        *[send(at(0, *each)) for each in [("a", 1), ("c", 41), ("d", 60)]],
    ]

    def with_other_input(self, topology: list[Any]) -> dict[str, Any]:
        topics = {"in": {"partitions": 2}, "other": {"partitions": 2}}
        return {**self.FIELDS, "topology": topology, "topics": topics}

    def test_stream_time_stops_short_of_the_latest_record(self) -> None:
        [first] = self.explain("a", *self.STEPS, **self.FIELDS)
        release = stops(first, "released")[-1]
        self.assertEqual(moved(release)[:2], (20, "c"))
        self.assertIn("as far as the watermarks of upstream tasks allowed", release["text"])
        self.assertEqual(first["outcome"], "written")

    def test_a_raised_limit_releases_a_result(self) -> None:
        [held] = self.explain("b", *self.STEPS, **self.FIELDS)
        [free] = self.explain("b", *self.STEPS, send(at(1, "e", 70)), **self.FIELDS)
        self.assertEqual((held["outcome"], free["outcome"]), ("held", "written"))
        self.assertEqual(moved(stops(free, "released")[-1])[:2], (41, "c"))

    def test_a_raised_limit_releases_a_record_with_no_partner(self) -> None:
        other = {"op": "stream", "topic": "other", "id": "other"}
        join = {"op": "join", "with": "other", "type": "left", "window": {"before": 3}}
        topology = [other, *self.REKEYED, join, SINK]
        [first] = self.explain("a", *self.STEPS, **self.with_other_input(topology))
        self.assertEqual(moved(stops(first, "released")[-1])[:2], (20, "c"))
        self.assertIn("[1, null] to out", stops(first, "written")[-1]["text"])

    def test_a_drop_names_the_record_that_stream_time_follows(self) -> None:
        merge = {"op": "merge", "with": "direct"}
        direct = {"op": "stream", "topic": "other", "id": "direct"}
        topology = [direct, *self.REKEYED, merge, self.SECOND, *TO_OUT]
        steps = [*self.STEPS, send(row("late", 2, 1, partition=0))]
        file = self.scenario(*steps, **self.with_other_input(topology))
        [result] = self.weir_json(HELD, "replay", file, "--explain", "late")
        [drop] = stops(result["explain"][0]["records"][0], "dropped")
        self.assertEqual(moved(drop)[:2], (20, "c"))
        [line] = result["drops"]
        self.assertRegex(line, "moved to 20 by the record at offset .*as far as the watermarks")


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
