"""The comparison must notice each kind of difference."""

import contextlib
import copy
import io
import tempfile
import unittest
from base64 import b64decode
from pathlib import Path
from unittest import mock

from cases import make_case, random_case, read_case, records_of
from comparison import first_difference
from conformance import compare
from engines import Engines, ask
from known import judge
from topologies import MAX_NODES

CHANGELOG = "app-counts-changelog"
COUNT_BY_VALUE = make_case(
    [
        {"id": "in", "op": "stream", "topic": "in"},
        {"id": "kept", "from": "in", "op": "filter", "where": True},
        {"id": "counts", "op": "aggregate", "from": "kept", "fn": "count", "by": "$value"}
        | {"store": "counts"},
        {"id": "updates", "op": "to_stream", "from": "counts"},
        {"op": "to", "from": "updates", "topic": "out"},
    ],
    [
        {"topic": "in", "key": "a", "value": "x", "ts": 5, "headers": [["h", "1"]]},
        {"topic": "in", "key": "b", "value": "y", "ts": 6},
        {"topic": "in", "key": "c", "value": "x", "ts": 3},
    ],
)


def setUpModule():
    global engines
    engines = unittest.enterModuleContext(Engines())


class ComparisonTest(unittest.TestCase):
    def setUp(self):
        self.kafka, self.weir = engines.run(COUNT_BY_VALUE)

    def test_both_sides_count(self):
        for outcome in (self.kafka, self.weir):
            out = outcome["topics"]["out"]
            seen = [(b64decode(r["key"]), b64decode(r["value"]), r["ts"]) for r in out]
            self.assertEqual(seen, [(b"x", b"1", 5), (b"y", b"1", 6), (b"x", b"2", 5)])
        self.assertEqual(self.kafka["feedback"], [["app-counts-repartition"]] * 3)
        self.assertIsNone(first_difference(self.kafka, self.weir))

    def test_a_direct_run_must_agree_with_the_cluster(self):
        self.assertEqual(self.weir["direct"]["topics"], self.weir["topics"])
        verdict = judge(engines, COUNT_BY_VALUE)
        self.assertEqual((verdict.word, verdict.direct), ("same", True))
        self.weir["direct"]["topics"]["out"][1]["ts"] = 99
        with mock.patch.object(engines, "run", return_value=(self.kafka, self.weir)):
            words = judge(engines, COUNT_BY_VALUE).difference.words
        self.assertRegex(words, "topic 'out', offset 1: a cluster has .* a direct run has .* ts 99")

    def test_a_change_to_any_field_of_any_topic_shows(self):
        changes = {"key": "", "value": None, "ts": 99, "headers": [["z", None]], "step": 2}
        for topic in ("out", CHANGELOG, "app-counts-repartition"):
            for field, value in changes.items():
                weir = copy.deepcopy(self.weir)
                weir["topics"][topic][0][field] = value
                with self.subTest(topic=topic, field=field):
                    words = first_difference(self.kafka, weir).words
                    self.assertIn(f"topic '{topic}', offset 0", words)

    def test_any_other_change_shows(self):
        topics = self.weir["topics"]
        for change, expected in (
            ({"describe": self.weir["describe"] + " "}, "describe()"),
            ({"internal_topics": [CHANGELOG]}, "internal topics"),
            ({"dropped": 1}, "dropped records"),
            ({"topics": topics | {"out": topics["out"][:-1]}}, "Weir has no record"),
            ({"topics": topics | {"other": topics["out"]}}, "Kafka Streams has no record"),
            ({"error": "stopped", "stopped_at": 1}, "Weir has failed on steps[1]"),
        ):
            with self.subTest(expected):
                words = first_difference(self.kafka, self.weir | change).words
                self.assertIn(expected, words)

    def test_a_run_that_stops_is_compared_up_to_there(self):
        nodes = [
            {"op": "stream", "topic": "in"},
            {"op": "flat_map_values", "values": "$value"},
            {"op": "to", "topic": "out"},
        ]
        records = [{"topic": "in", "key": "a", "value": value, "ts": 1} for value in ([1], "no")]
        kafka, weir = engines.run(make_case(nodes, records))
        self.assertEqual(kafka["stopped_at"], 1)
        self.assertIsNone(first_difference(kafka, weir))
        self.assertIn("topic 'out'", first_difference(kafka, weir | {"topics": {}}).words)

    def test_a_topology_that_both_refuse_does_not_pass(self):
        outcomes = engines.run(make_case([{"op": "no_such_op"}], []))
        self.assertEqual(first_difference(*outcomes).kind, "refused and refused")


class LosesKeyY:
    """Engines of which Weir has a bug."""

    def run(self, case, fixes=()):
        kafka, weir = engines.run(case, fixes)
        for name, records in weir.get("topics", {}).items():
            if name == "out":
                records[:] = [record for record in records if b64decode(record["key"]) != b"y"]
        return kafka, weir


class ReportTest(unittest.TestCase):
    def test_a_differing_case_fails_the_run_and_is_saved_shrunk(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            status = compare(LosesKeyY(), [("lossy", COUNT_BY_VALUE)], folder)
        self.assertEqual(status, 1)
        self.assertEqual(printed.getvalue().splitlines()[-1], "1 compared, 1 differ, 0 known")
        saved = read_case(folder / "lossy.json")
        self.assertEqual([record["key"] for record in records_of(saved)], ["b"])
        self.assertNotIn("filter", [node["op"] for node in saved["topology"]])


class GeneratorTest(unittest.TestCase):
    def test_kafka_streams_runs_cases_with_every_op(self):
        ops = set()
        for seed in range(120):
            case = random_case(seed)
            ops |= {node["op"] for node in case["topology"]}
            with self.subTest(seed=seed):
                self.assertLessEqual(len(case["topology"]), MAX_NODES)
                fixed = case | {"fixes": ["grace_null_key"]}
                if error := ask(engines.oracle, fixed).get("error"):
                    self.assertIn("buffer exceeded its max capacity", error)
        self.assertEqual(len(ops), 16, ops)
