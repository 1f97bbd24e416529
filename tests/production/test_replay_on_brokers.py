"""`weir replay --brokers` gives what the simulator gives, and leaves nothing behind."""

import json
import os
import re
import signal
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from broker_case import BrokerCase
from waiting import DEADLINE_SECONDS

Json = dict[str, Any]

ROOT = Path(__file__).parents[2]
FOLDERS = [ROOT / "examples/scenarios", ROOT / "scenarios/corpus"]
# Raise it as files are added.
PLAYABLE = 38
FILES_AT_ONCE = 4
FILE_DEADLINE_SECONDS = 400
SEEDS = range(12)

COUNT = [
    {"op": "stream", "topic": "in"},
    {"op": "aggregate", "fn": "count", "store": "counts"},
    {"op": "to_stream"},
    {"op": "to", "topic": "out"},
]
PRODUCE = {"produce": {"topic": "in", "key": "a", "value": 1}}


def has_several_subtopologies(file: Path) -> bool:
    command = [os.environ["WEIR_BIN"], "describe", str(file)]
    return subprocess.run(command, capture_output=True, text=True).stdout.count("Sub-topology") > 1


def simulate(file: Path, seed: int) -> Json:
    command = [os.environ["WEIR_BIN"], "replay", "--json", "--seed", str(seed), str(file)]
    result: Json = json.loads(subprocess.run(command, capture_output=True).stdout)
    return result


def by_key(result: Json) -> dict[str, list[Json]]:
    sequences = defaultdict(list)
    for topic, records in result["outputs"].items():
        for record in records:
            sequences[json.dumps([topic, record["key"], record.get("window")])].append(record)
    return dict(sequences)


def last_values(result: Json) -> Json:
    last = {key: records[-1]["value"] for key, records in by_key(result).items()}
    return {key: value for key, value in last.items() if value is not None}


class ReplayCase(BrokerCase):
    def command(self, *files: Path) -> list[str]:
        command = [os.environ["WEIR_BIN"], "replay", "--json", "--brokers", self.cluster.address]
        command += ["-X", "session.timeout.ms=6000", "-X", f"state.dir={self.directory / 'state'}"]
        return [*command, *map(str, files)]

    def replay(self, *files: Path) -> tuple[int, list[Json]]:
        done = subprocess.run(
            self.command(*files), capture_output=True, timeout=FILE_DEADLINE_SECONDS
        )
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    def write(self, *steps: object, name: str = "scenario", **fields: object) -> Path:
        file = self.directory / f"{name}.json"
        config = {"processing.guarantee": "exactly_once_v2"}
        scenario = {"format": 1, "topology": COUNT, "config": config, "steps": steps, **fields}
        file.write_text(json.dumps(scenario))
        return file

    def assert_agrees(self, file: Path, real: Json) -> None:
        """On all that does not vary with the simulator's seed."""
        simulated = [simulate(file, seed) for seed in SEEDS]
        self.assertTrue(real["passed"], real)
        self.assertTrue(all(each["passed"] for each in simulated))
        # A task that waits for one upstream can commit meanwhile, and so flush its caches sooner.
        if has_several_subtopologies(file) and "produce_file" not in file.read_text():
            scenario = json.loads(file.read_text())
            scenario.setdefault("config", {})["statestore.cache.max.bytes"] = 0
            uncached = self.directory / "uncached.json"
            uncached.write_text(json.dumps(scenario))
            simulated.append(simulate(uncached, 0))
        for view in (by_key, last_values, lambda result: result["dropped"]):
            if all(view(each) == view(simulated[0]) for each in simulated):
                self.assertEqual(view(real), view(simulated[0]))

    def scratch_topics(self) -> set[str]:
        return {name for name in self.cluster.partition_counts() if name.startswith("weir-replay-")}

    def setUp(self) -> None:
        super().setUp()
        self.topics_before = self.scratch_topics()

    def tearDown(self) -> None:
        self.assertEqual(self.scratch_topics() - self.topics_before, set())
        self.assertEqual(list(self.directory.glob("state/*")), [])


class AgreementTest(ReplayCase):
    def test_the_corpus_and_the_examples(self) -> None:
        files = [file for folder in FOLDERS for file in sorted(folder.glob("*.json"))]
        # Those that let time pass go first, as they take longest.
        files.sort(key=lambda file: '"advance"' not in file.read_text())
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            results = list(pool.map(self.replay, files))

        played = 0
        for file, (status, (real,)) in zip(files, results, strict=True):
            with self.subTest(file.name):
                if status == 2:
                    self.assertIn("cannot be done on a real cluster", real["error"])
                else:
                    self.assert_agrees(file, real)
                    played += 1
        self.assertGreaterEqual(played, PLAYABLE)

    def test_steps_that_the_corpus_lacks(self) -> None:
        records = [{"topic": "in", "key": key, "value": 1} for key in "abcdef"]
        file = self.write(
            {"produce_aborted": records},
            {"produce": records, "settle": False},
            {"expect": {"topic": "out", "records": []}, "settle": False},
            {"produce": records},
            {"crash": {"instance": 0, "at": "during_handover"}},
            {"start": {"instance": 1}},
            {"stop": {"instance": 1, "at": "after_commit"}},
            {"produce": records},
            {"start": {"instance": 1}},
            {"expect": {"topic": "out", "table": dict.fromkeys("abcdef", 3)}},
            topics={"in": {"partitions": 2}},
        )
        self.assert_agrees(file, self.replay(file)[1][0])

    def test_threads_and_standbys_under_at_least_once(self) -> None:
        records = [{"topic": "in", "key": key, "value": key < "d"} for key in "abcdef"]
        file = self.write(
            {"produce": records},
            {"pause": {"instance": 0}},
            {"produce": records},
            {"resume": {"instance": 0}},
            {"rebalance": {}},
            {"produce": records},
            {"expect_store": {"store": "counts", "entries": [{"value": 9}, {"value": 9}]}},
            topology=[COUNT[0], {**COUNT[1], "by": "$value"}, *COUNT[2:]],
            topics={"in": {"partitions": 2}},
            instances=2,
            config={
                "processing.guarantee": "at_least_once",
                "num.stream.threads": 2,
                "num.standby.replicas": 1,
            },
        )
        self.assert_agrees(file, self.replay(file)[1][0])


class FailureTest(ReplayCase):
    def test_wrong_expectations_and_an_unfired_fault_fail_as_in_the_simulator(self) -> None:
        for step in [
            {"expect": {"topic": "out", "records": [{"key": "a", "value": 2}]}},
            {"expect_store": {"store": "counts", "entries": []}},
            {"expect_dropped": {"count": 1}},
            {"crash": {"instance": 0, "at": "before_commit"}},
        ]:
            with self.subTest(step):
                file = self.write(PRODUCE, step)
                status, (real,) = self.replay(file)
                simulated = simulate(file, 0)
                del simulated["trace_hash"]
                self.assertEqual((status, real), (1, simulated))

    def test_an_instance_that_stops_with_an_error(self) -> None:
        file = self.write({"produce": {"topic": "in", "key": "a", "value_base64": "ew=="}})
        status, (real,) = self.replay(file)
        self.assertEqual((status, real["message"]), (1, simulate(file, 0)["message"]))

    def test_an_exact_order_binds_within_a_partition_and_across_steps(self) -> None:
        def fits(keys: str) -> bool:
            # Of two partitions, a and b go to the same, and d to the other.
            file = self.write(
                {"produce": [{"topic": "in", "key": key, "value": 1} for key in "abd"]},
                {"produce": {"topic": "in", "key": "c", "value": 1}},
                {"expect": {"topic": "out", "records": [{"key": key} for key in keys]}},
                topology=[COUNT[0], COUNT[-1]],
                topics={"out": {"partitions": 2}},
            )
            return self.replay(file)[0] == 0

        self.assertEqual([fits(keys) for keys in ("adbc", "badc", "abcd")], [True, False, False])

    def test_steps_that_cannot_be_done_are_named_and_other_files_still_run(self) -> None:
        upgrade = {"upgrade": {"topology": [{"op": "stream", "topic": "in"}]}}
        steps = [PRODUCE, {"compact": {}}, {"advance": {"by": "2d"}}, upgrade]
        status, (refused, played) = self.replay(self.write(*steps, name="a"), self.write(PRODUCE))
        self.assertEqual(status, 2)
        named = re.findall(r"steps\[(\d)\]: (\w+)", refused["error"])
        self.assertEqual(named, [("1", "compact"), ("2", "advance"), ("3", "upgrade")])
        self.assertTrue(played["passed"])

    def test_ctrl_c_cleans_up_even_a_frozen_instance(self) -> None:
        file = self.write({"pause": {"instance": 0}}, {"advance": {"by": "1m"}})
        with subprocess.Popen(self.command(file)) as replay:
            self.addCleanup(replay.kill)
            children = Path(f"/proc/{replay.pid}/task/{replay.pid}/children")

            def frozen() -> list[Path]:
                statuses = [Path(f"/proc/{pid}/status") for pid in children.read_text().split()]
                return [status for status in statuses if "(stopped)" in status.read_text()]

            self.wait_until(frozen, "the instance is frozen")
            (child,) = frozen()
            replay.send_signal(signal.SIGINT)
            self.assertEqual(replay.wait(DEADLINE_SECONDS), -signal.SIGINT)
        self.assertFalse(child.exists())
