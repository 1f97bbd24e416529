"""`weir reset` on an application that counts words through a repartition topic."""

import fcntl
import json
import os
import signal
import subprocess

from broker_case import InlineCase
from cluster import Record
from instance import Instance, Settings, holding_work
from waiting import DEADLINE_SECONDS

COUNT_WORDS = [
    {"op": "aggregate", "fn": "count", "by": "$value", "store": "counts"},
    {"op": "to_stream"},
]
COUNT_IN_WINDOWS = [
    {"op": "aggregate", "fn": "count", "window": {"type": "tumbling", "size": 10}},
    {"op": "to_stream"},
]


class ResetCase(InlineCase):
    def setUp(self) -> None:
        super().setUp()
        self.create_topics()
        self.subject = self.scenario(*COUNT_WORDS)
        self.state = self.directory / "state" / self.application

    def command(self, *flags: str) -> list[str]:
        command = [os.environ["WEIR_BIN"], "reset", *self.subject, *flags]
        command += ["--brokers", self.cluster.address, "-X", f"application.id={self.application}"]
        return [*command, "-X", f"state.dir={self.state.parent}"]

    def reset(self, *flags: str, status: int = 0) -> str:
        command = self.command(*flags)
        done = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def produce(self, *timestamps: int) -> None:
        self.cluster.produce(self.input, [Record(b"key", b'"word"', time) for time in timestamps])

    def launch(self, settings: Settings | None = None, state: str = "state") -> Instance:
        return self.start(
            self.subject, {"statestore.cache.max.bytes": 0, **(settings or {})}, state
        )

    def counts(self) -> list[int]:
        return [json.loads(record.value or b"") for record in self.cluster.read(self.output)]

    def run_until(self, results: int, state: str = "state") -> None:
        instance = self.launch(state=state)
        self.wait_until(lambda: len(self.counts()) >= results, f"there are {results} results")
        self.assertEqual(instance.terminate(), 0, instance.log())

    def own_topics(self) -> set[str]:
        return {
            name for name in self.cluster.partition_counts() if name.startswith(self.application)
        }

    def snapshot(self) -> object:
        files = sorted(self.state.rglob("*"))
        return self.own_topics(), self.cluster.committed_offsets(self.input), files


class ResetTest(ResetCase):
    def test_a_dry_run_names_what_the_reset_then_does(self) -> None:
        self.produce(1, 2, 3)
        self.run_until(3)
        before, internal = self.snapshot(), self.own_topics()

        dry = self.reset()
        self.assertEqual(self.snapshot(), before)
        self.assertEqual(len(internal), 7)
        for topic in internal:
            self.assertIn(f"delete topic {topic}", dry)
        self.assertIn(f"set {self.input}[0] to offset 0", dry)
        self.assertIn(f"delete the state directory {self.state}", dry)

        done = self.reset("--execute")
        self.assertEqual(done.splitlines()[1:-1], dry.splitlines()[1:-1])
        self.assertEqual(self.snapshot(), (set(), [0], []))
        self.assertFalse(self.state.exists())
        self.assertNotIn("delete", self.reset("--execute"))

        self.run_until(6)
        self.assertEqual(self.counts(), [1, 2, 3, 1, 2, 3])

    def test_the_next_reset_finishes_one_that_was_killed(self) -> None:
        self.produce(1, 2)
        self.run_until(2)
        with subprocess.Popen(self.command("--execute"), stdout=subprocess.PIPE) as first:
            assert first.stdout is not None
            first.stdout.readline()
            first.kill()
        self.cluster.delete_topic(f"{self.application}-weir-plan")

        self.reset("--execute")
        self.assertEqual(self.snapshot(), (set(), [0], []))

    def test_stream_time_and_another_machines_state_start_afresh(self) -> None:
        self.subject = self.scenario(*COUNT_IN_WINDOWS)
        self.produce(1, 2, 50)
        self.run_until(3, state="elsewhere")
        self.reset("--execute")
        self.run_until(6, state="elsewhere")
        self.assertEqual(self.counts(), [1, 2, 1, 1, 2, 1])

    def test_each_destination_on_an_application_that_never_ran(self) -> None:
        self.produce(1000, 2000, 3000)
        for flags, offset, phrase in [
            (["--to-latest"], 3, "the latest"),
            (["--to-offset", "1"], 1, "as asked"),
            (["--to-offset", "99"], 3, "clamped"),
            (["--to-time", "1001"], 1, "the first"),
            (["--to-time", "1970-01-01T00:00:03Z"], 2, "the first"),
            (["--to-time", "3001"], 3, "no record"),
            (["--to-earliest"], 0, "the earliest"),
        ]:
            with self.subTest(flags):
                self.assertIn(phrase, self.reset("--execute", *flags))
                self.assertEqual(self.cluster.committed_offsets(self.input), [offset])
        self.assertEqual(self.own_topics(), set())
        self.assertFalse(self.state.parent.exists())

    def test_what_only_looks_like_the_applications_stays(self) -> None:
        endings = ["two-counts-changelog", "two-weir-plan", "counts-changelog-2", "old-changelog"]
        others = {f"{self.application}-{ending}" for ending in endings}
        for topic in [*others, f"{self.application}-counts-changelog"]:
            self.create_topic(topic)
        self.state.mkdir(parents=True)
        (self.state / "thesis.tex").touch()

        said = self.reset("--execute")
        self.assertEqual(self.own_topics(), others)
        self.assertEqual(
            [topic for topic in others if topic in said], [f"{self.application}-old-changelog"]
        )
        self.assertTrue((self.state / "thesis.tex").exists())

    def test_an_input_that_has_gained_partitions(self) -> None:
        self.produce(1)
        self.run_until(1)
        self.cluster.grow_topic(self.input, 3)
        self.assert_fails(self.launch(), 2, "partitions")

        self.assertIn(f"set {self.input}[2]", self.reset("--execute"))
        self.run_until(2)
        self.assertEqual(self.counts(), [1, 1])

    def test_a_topic_that_it_writes_and_reads_does_not_double_the_results(self) -> None:
        between = f"between-{self.application}"
        self.create_topic(between)
        self.subject = self.scenario(
            {"op": "to", "topic": between}, {"op": "stream", "topic": between}, *COUNT_WORDS
        )
        self.produce(1, 2)
        self.run_until(2)
        self.reset("--execute")
        self.cluster.produce(self.input, [Record(b"key", b'"last"', 3)])
        self.launch()
        self.wait_until(
            lambda: self.cluster.read(self.output)[-1].key == b"last", "the last word is counted"
        )
        self.assertEqual(self.counts(), [1, 2, 1, 2, 1])

    def test_a_topic_that_takes_its_own_retries_needs_a_flag(self) -> None:
        self.subject = self.scenario(
            {"op": "filter", "where": {"eq": ["$value", "retry"]}},
            {"op": "map_values", "value": "done"},
            {"op": "to", "topic": self.input},
            {"op": "stream", "topic": f"other-{self.application}"},
        )
        self.produce(1, 2)
        self.assertIn("cannot tell them apart", self.reset("--execute", status=1))
        self.assertIn(f"set {self.input}[0] to offset 0", self.reset("--to-earliest"))

    def test_inputs_that_no_longer_fit_a_join_or_do_not_exist(self) -> None:
        table, missing = f"table-{self.application}", f"missing-{self.application}"
        self.create_topic(table, 2)
        self.subject = self.scenario(
            {"id": "left", "op": "filter", "where": True},
            {"id": "gone", "op": "stream", "topic": missing},
            {"id": "right", "op": "table", "topic": table},
            {"op": "join", "from": "left", "with": "right"},
        )
        said = self.reset("--execute")
        self.assertIn(f"set {table}[1]", said)
        self.assertIn(f"'{missing}' does not exist", said)
        self.assertNotIn(missing, self.cluster.partition_counts())


class RefusalTest(ResetCase):
    def test_a_running_application_and_then_its_open_transaction(self) -> None:
        self.produce(1)
        self.run_until(1)
        instance = self.launch(holding_work(), state="elsewhere")
        self.produce(2)
        (repartition,) = (topic for topic in self.own_topics() if topic.endswith("-repartition"))
        self.wait_until(
            lambda: self.cluster.has_open_transaction(repartition), "a transaction is open"
        )
        before = self.snapshot()

        said = self.reset("--execute", status=1)
        self.assertRegex(said, f"members of its group: {self.application}-[0-9a-f]{{16}}")
        self.assertIn("session.timeout.ms", said)
        self.assertEqual(self.snapshot(), before)

        instance.send(signal.SIGKILL)
        self.wait_until(lambda: not self.cluster.members(self.application), "its session is over")
        self.assertIn("fence worker", self.reset("--execute"))
        self.run_until(3)
        self.assertEqual(self.counts(), [1, 1, 2])

    def test_a_dead_instances_transaction_no_longer_holds_up_the_output(self) -> None:
        self.subject = self.scenario()
        self.produce(1)
        instance = self.launch(holding_work())
        self.wait_until(
            lambda: self.cluster.has_open_transaction(self.output), "a transaction is open"
        )
        instance.kill()
        self.wait_until(lambda: not self.cluster.members(self.application), "its session is over")

        self.reset("--execute")
        self.wait_until(lambda: not self.cluster.has_open_transaction(self.output), "it has ended")
        self.assertEqual(self.cluster.read(self.output), [])

    def test_a_locked_state_directory(self) -> None:
        self.produce(1)
        self.run_until(1)
        before = self.snapshot()
        with (self.state / ".lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.assertIn("locked", self.reset("--execute", status=1))
        self.assertEqual(self.snapshot(), before)
