"""`weir record` and `weir dump`, on what `weir run` has left on a real broker.

WEIR_TEST_FLIGHTS names a larger file of flights to use in place of the example's.
"""

import gzip
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from broker_case import BrokerCase, InlineCase
from cluster import Record
from test_flights import EXAMPLE, expected_results, read_flights

COUNT = ({"op": "aggregate", "fn": "count", "store": "counts"}, {"op": "to_stream"})
FINAL_COUNT = (
    {
        "op": "aggregate",
        "fn": "count",
        "store": "counts",
        "window": {"type": "tumbling", "size": 10},
    },
    {"op": "suppress", "until": "window_closes", "store": "held"},
    {"op": "to_stream"},
)


class Tools(BrokerCase):
    def weir(self, *arguments, status=0, env=None):
        result = subprocess.run(
            [os.environ["WEIR_BIN"], *map(str, arguments)],
            cwd=self.directory,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout[-2000:] + result.stderr)
        return result.stdout + result.stderr if status else result.stdout

    def on_cluster(self):
        return ["--brokers", self.cluster.address, "-X", f"application.id={self.application}"]

    def record(self, subject, *flags, **options):
        return self.weir(
            "record", *subject, *self.on_cluster(), "--out", "r.json", *flags, **options
        )

    def recording(self):
        return json.loads((self.directory / "r.json").read_text())

    def recorded(self):
        return self.recording()["steps"][0]["produce"]

    def replay(self, status=0):
        return json.loads(self.weir("replay", "r.json", "--json", status=status))

    def run_to_the_end(self, subject, topic):
        instance = self.start(subject)
        self.wait_until_committed(topic)
        for name in self.cluster.partition_counts():
            if name.startswith(self.application) and name.endswith("-repartition"):
                self.wait_until(lambda name=name: self.has_caught_up(name), "all has crossed")
        self.assertEqual(instance.terminate(), 0, instance.log())
        for name in self.cluster.partition_counts():
            if self.application in name or name == "hourly-departures":
                self.wait_until(
                    lambda name=name: not self.cluster.has_open_transaction(name), "commits show"
                )

    def has_caught_up(self, topic):
        ends = zip(
            self.cluster.committed_offsets(topic), self.cluster.end_offsets(topic), strict=True
        )
        return all(committed >= end - 1 for committed, end in ends)


class FlightsTest(Tools):
    def test_a_recording_of_the_flights_replays_with_the_same_results(self):
        flights = read_flights(Path(os.environ.get("WEIR_TEST_FLIGHTS", EXAMPLE)))
        subject = ["--topology", "hourly-departures"]
        self.create_topic("flights")
        self.create_topic("hourly-departures")
        self.cluster.produce("flights", flights)
        self.run_to_the_end(subject, "flights")

        said = self.record(subject, "--outputs")
        expected = expected_results(flights)
        self.assertIn(
            f"{len(flights)} records of input; {len(expected)} of hourly-departures", said
        )
        self.assertNotIn("note:", said)
        side_file = self.directory / "r.input.jsonl.gz"
        lines = gzip.decompress(side_file.read_bytes()).splitlines(keepends=True)
        self.assertEqual(json.loads(lines[0])["value"], json.loads(flights[0].value))

        results = self.replay()["outputs"]["hourly-departures"]
        seen = [(each["window"][0], each["key"], each["value"], each["ts"]) for each in results]
        self.assertTrue(seen == [tuple(each) for each in expected])

        side_file.write_bytes(gzip.compress(b"".join(lines[1:])))
        self.assertEqual(self.replay(status=1)["property"], "expectation")


class RecordTest(InlineCase, Tools):
    def fill(self, *keys_and_times, partition=0):
        records = [Record(key.encode(), b"1", time, partition) for key, time in keys_and_times]
        self.cluster.produce(self.input, records)

    def test_keeps_every_part_of_a_record_and_leaves_the_group_alone(self):
        self.create_topics(partitions=2)
        records = [
            Record(b"a", b'{"z": 1,  "a": 2}', 30, 1, ("trace",)),
            Record(b"\xff\x00", b"[1]", 10, 1),
            Record(None, None, 20, 0),
            Record(b"", b'"text"', 40, 0),
        ]
        self.cluster.produce(self.input, records)
        self.record(self.scenario(), "-X", "sasl.password=hunter2")

        place = {"topic": self.input}
        spelled = {"value": {"z": 1, "a": 2}, "value_text": '{"z": 1,  "a": 2}'}
        self.assertEqual(
            self.recorded(),
            [
                {**place, "key": None, "value": None, "ts": 20, "partition": 0},
                {
                    **place,
                    "key": "a",
                    **spelled,
                    "ts": 30,
                    "partition": 1,
                    "headers": [["trace", None]],
                },
                {**place, "key_base64": "/wA=", "value": [1], "ts": 10, "partition": 1},
                {**place, "key": "", "value": "text", "ts": 40, "partition": 0},
            ],
        )
        self.assertEqual(
            self.recording()["config"],
            {"application.id": self.application, "processing.guarantee": "exactly_once_v2"},
        )
        self.assertIn("its key cannot be decoded", self.replay(status=1)["message"])
        self.assertEqual(self.cluster.committed_offsets(self.input), [0, 0])
        self.assertEqual(self.cluster.members(self.application), [])

    def test_takes_ranges_and_limits(self):
        self.create_topics()
        self.fill(*((key, 1000 * (index + 1)) for index, key in enumerate("abcde")))
        for flags, keys in [
            (["--from-offset", 1, "--to-offset", 3], "bc"),
            (["--from-time", "1970-01-01T00:00:02.5Z", "--to-time", 5000], "cd"),
            (["--from-offset", 3, "--to-offset", 99], "de"),
            (["--max-records", 2], "ab"),
        ]:
            with self.subTest(flags):
                said = self.record(self.scenario(), *flags)
                self.assertEqual("".join(each["key"] for each in self.recorded()), keys)
        self.assertIn("stops at --max-records", said)
        self.assertIn("stops at --max-bytes", self.record(self.scenario(), "--max-bytes", 100))
        self.assertIn("0 records", self.record(self.scenario(), "--from-time", "1d"))
        self.assertEqual(self.replay()["outputs"], {self.output: []})

    def test_updates_behind_a_cache_are_compared_as_a_table(self):
        self.create_topics(partitions=2)
        subject = self.scenario({"op": "select_key", "key": "$value"}, *COUNT)
        for count in (600, 1500):
            with self.subTest(count):
                values = [str(number).encode() for number in range(count)]
                self.cluster.produce(
                    self.input, [Record(b"k", each, 5, len(each) % 2) for each in values]
                )
                self.run_to_the_end(subject, self.input)
                # What the application has not read has no outputs to expect.
                self.fill(("unread", 6))
                said = self.record(subject, "--outputs")
                self.assertIn("as a table", said)
                self.assertIn("1 offsets that the application has not committed", said)
                self.assertTrue(self.replay()["passed"])
        self.assertIn("table_file", self.recording()["steps"][1]["expect"])

    def test_state_lets_a_late_start_give_what_the_whole_input_would(self):
        self.create_topics()
        subject = self.scenario(*FINAL_COUNT)
        self.fill(("a", 1), ("a", 12), ("b", 13), ("a", 14))
        self.run_to_the_end(subject, self.input)
        # The first is late for a window that closed before the range, and the last closes the next.
        self.fill(("a", 2), ("a", 15), ("c", 25))
        results = lambda: [  # noqa: E731
            (each["key"], each["window"][0], each["value"])
            for each in self.replay()["outputs"][self.output]
        ]

        self.assertIn("--state seeds them", self.record(subject, "--from-committed"))
        self.assertEqual(results(), [("a", 0, 1), ("a", 10, 1)])
        self.assertIn("the state is exact", self.record(subject, "--from-committed", "--state"))
        self.assertEqual(results(), [("a", 10, 3), ("b", 10, 1)])
        self.assertEqual(self.replay()["dropped"], 1)
        for guarantee in ("exactly_once_v2", "at_least_once"):
            self.weir("explore", "r.json", "--runs", 100, "-X", f"processing.guarantee={guarantee}")

    def test_state_for_another_start_is_cut_by_time_and_says_so(self):
        self.create_topics()
        subject = self.scenario(*COUNT)
        for times in ((1, 2), (3, 4)):
            self.fill(*(("a", time) for time in times))
            self.run_to_the_end(subject, self.input)
        said = self.record(subject, "--from-time", 3, "--state", "--outputs")
        self.assertIn("the state is approximate", said)
        self.assertEqual(self.replay()["outputs"][self.output][-1]["value"], 4)

    def test_a_mask_keeps_joins_and_partitions_and_leaves_no_name(self):
        self.create_topics(partitions=3)
        subject = self.scenario({"op": "select_key", "key": "$value/to"}, *FINAL_COUNT)
        names = [f"person{number}" for number in range(12)]
        self.cluster.produce(
            self.input,
            [
                Record(name.encode(), json.dumps({"to": name, "n": 1}).encode(), time, 0)
                for time in (1, 50)
                for name in names
            ],
        )
        self.run_to_the_end(subject, self.input)
        masks = ["--outputs", "--mask", "key", "--mask", "value/to"]
        secret = {"WEIR_MASK_SECRET": "one"}

        self.record(subject, *masks, env=secret)
        self.assertNotIn("person", (self.directory / "r.json").read_text())
        masked = self.recorded()
        self.assertTrue(all(each["key"] == each["value"]["to"] for each in masked))
        pseudonyms = dict(zip(names, (each["key"] for each in masked), strict=False))
        homes = {
            pseudonyms[each.key[:-8].decode()]: each.partition
            for each in self.cluster.read(self.output)
        }
        self.assertEqual(len(homes), len(names))
        self.assertEqual(
            {each["key"]: each["partition"] for each in self.replay()["outputs"][self.output]},
            homes,
        )

        self.record(subject, *masks, env=secret)
        self.assertEqual(self.recorded(), masked)
        self.record(subject, *masks, env={"WEIR_MASK_SECRET": "another"})
        self.assertNotEqual(self.recorded(), masked)

    def test_a_mask_says_that_json_keys_move(self):
        self.create_topics(partitions=2)
        values = [b'{"email": "ada@x"}', b"undecodable"]
        self.cluster.produce(self.input, [Record(b'"ada"', value, 1) for value in values])
        (file,) = self.scenario()
        scenario = json.loads(Path(file).read_text())
        Path(file).write_text(json.dumps({**scenario, "topics": {self.input: {"key": "json"}}}))
        self.assertIn("hash to other partitions", self.record([file], "--mask", "key"))

    def test_side_files_are_a_recordings_own_and_earlier_ones_are_named(self):
        self.create_topics()
        self.fill(*((f"k{time}", time) for time in range(1, 1201)))
        command = ["record", *self.scenario(), *self.on_cluster(), "--out"]
        self.weir(*command, "r.1")
        self.weir(*command, "r.2", "--from-offset", 100)
        outputs = json.loads(self.weir("replay", "r.1", "--json"))["outputs"]
        self.assertEqual(len(outputs[self.output]), 1200)
        said = self.weir(*command, "r.1", "--to-offset", 5, "--mask", "key")
        self.assertIn("r.1.input.jsonl.gz is left from an earlier recording", said)

    def test_outputs_are_expected_as_far_as_their_topic_keeps_them(self):
        self.create_topic(self.input)
        config = {"message.timestamp.type": "LogAppendTime", "cleanup.policy": "delete"}
        self.create_topic(self.output, config=config)
        subject = self.scenario()
        self.fill(("a", 1), ("a", 2))
        self.run_to_the_end(subject, self.input)
        for flags in ([], ["--from-offset", 2], ["--to-time", 1], ["--max-bytes", 1]):
            with self.subTest(flags):
                self.record(subject, "--outputs", *flags)
                self.assertTrue(self.replay()["passed"])

        self.cluster.delete_before(self.output, 1)
        self.assertIn("have been deleted", self.record(subject, "--outputs"))

    def test_a_compacted_output_is_compared_as_a_table(self):
        self.create_topic(self.input)
        self.create_topic(self.output, config={"cleanup.policy": "compact"})
        self.fill(("a", 1), ("a", 2))
        self.run_to_the_end(self.scenario(), self.input)
        self.assertIn("as a table", self.record(self.scenario(), "--outputs"))
        self.assertTrue(self.replay()["passed"])

    def test_unread_records_of_a_repartition_topic_are_named(self):
        self.create_topics()
        subject = self.scenario({"op": "select_key", "key": "$value"}, *COUNT)
        self.fill(("a", 1))
        self.run_to_the_end(subject, self.input)
        self.assertNotIn("repartition", self.record(subject, "--from-committed"))
        self.cluster.produce(f"{self.application}-counts-repartition", [Record(b"a", b"{", 2)])
        self.assertIn("its repartition topics", self.record(subject, "--from-committed"))

    def test_dump_gives_a_joins_records_their_keys(self):
        self.create_topics()
        self.fill(("a", 1), ("a", 1))
        subject = self.scenario(
            {"op": "map_values", "value": 2, "id": "right"},
            {"op": "map_values", "value": 3},
            {"op": "join", "with": "right", "window": {"before": 5}, "store": "j"},
        )
        self.run_to_the_end(subject, self.input)
        lines = self.weir("dump", *subject, "--store", "j-this-join-store", *self.on_cluster())
        record = {"key": "a", "value": 3, "ts": 1, "partition": 0}
        self.assertEqual(list(map(json.loads, lines.splitlines())), [record, record])

    def test_dump_names_the_record_that_does_not_fit_the_store(self):
        self.create_topics()
        self.fill(("a", 1))
        self.run_to_the_end(self.scenario(*COUNT), self.input)
        dump = ["dump", *self.scenario(*FINAL_COUNT), "--store", "counts", *self.on_cluster()]
        self.assertIn("the record at offset 0 of topic", self.weir(*dump, status=2))

    def test_a_wrong_call_says_why_and_spoils_no_earlier_recording(self):
        subject = self.scenario(*COUNT)
        (self.directory / "r.json").write_text("earlier")
        self.assertIn(f"no topic '{self.input}'", self.record(subject, status=2))
        self.create_topics()
        self.cluster.produce(self.input, [Record(b"a", b'{"id": 7}', 1)])
        for flags, words in [
            (["--mask", "email"], "not 'email'"),
            (["--mask", "value/id/part"], "has a number in place of"),
            (["--mask", "value", "--mask", "value/id"], "overlap"),
            (["--mask", "key", "--state"], "cannot go with a mask"),
            (["--state"], "has committed no offset"),
            (["--from-time", "yesterday"], "--from-time"),
            (["--from-offset", 5, "--to-offset", 5], "must be above"),
        ]:
            with self.subTest(flags):
                self.assertIn(words, self.record(subject, *flags, status=2))
        (self.directory / "p.properties").write_text("")
        os.mkfifo(self.directory / "pipe")
        command = ["record", *subject, *self.on_cluster(), "--config", "p.properties", "--out"]
        for out, words in [
            (subject[0], "would be lost"),
            ("p.properties", "would be lost"),
            ("pipe", "no regular file"),
            ("no/r.json", "cannot be written"),
        ]:
            self.assertIn(words, self.weir(*command, out, status=2))
        self.assertEqual((self.directory / "r.json").read_text(), "earlier")
        self.assertEqual(list(self.directory.glob("*.part")), [])

    def test_a_file_of_kcats_replays_with_the_same_bytes(self):
        self.create_topics(partitions=2)
        self.cluster.produce(
            self.input,
            [Record("é".encode(), b'{"a": 1}', 5, 1, ("h",)), Record(b"\x00\xff\x80", None, 6, 0)],
        )
        (self.directory / "kcat.jsonl").write_bytes(self.cluster.read_as_json(self.input))
        scenario = json.loads(
            Path(self.scenario(steps=[{"produce_file": {"path": "kcat.jsonl"}}])[0]).read_text()
        )
        scenario["topics"] = {
            self.input: {"partitions": 2, "key": "base64"},
            self.output: {"key": "base64"},
        }
        (self.directory / "r.json").write_text(json.dumps(scenario))
        seen = [
            (each["key"], each["value"], each["ts"], each.get("headers"))
            for each in self.replay()["outputs"][self.output]
        ]
        self.assertCountEqual(seen, [("w6k=", {"a": 1}, 5, [["h", None]]), ("AP+A", None, 6, None)])

    def test_dump_prints_the_same_from_a_changelog_and_from_a_directory(self):
        self.create_topics(partitions=2)
        subject = self.scenario(*FINAL_COUNT)
        self.fill(("a", 1), ("a", 101), ("a", 102))
        self.fill(("b", 103), partition=1)
        instance = self.start(subject)
        self.wait_until_committed(self.input)
        on_disk = [
            "--state-dir",
            self.directory / "state",
            "-X",
            f"application.id={self.application}",
        ]
        self.assertIn(
            "locked by a running",
            self.weir("dump", *subject, "--store", "counts", *on_disk, status=1),
        )
        self.assertEqual(instance.terminate(), 0)

        def dump(store, *flags):
            lines = map(
                json.loads, self.weir("dump", *subject, "--store", store, *flags).splitlines()
            )
            return Counter(
                (each["partition"], each["key"], *each["window"], each["value"]) for each in lines
            )

        a, b = (0, "a", 100, 110, 2), (1, "b", 100, 110, 1)
        for source in (self.on_cluster(), on_disk):
            for store in ("counts", "held"):
                with self.subTest((source, store)):
                    self.assertEqual(dump(store, *source), Counter([a, b]))
                    self.assertEqual(dump(store, *source, "--partition", 1), Counter([b]))
        self.assertIn(
            "Did you mean 'counts'",
            self.weir("dump", *subject, "--store", "count", *on_disk, status=2),
        )
        self.assertIn(
            "holds no state",
            self.weir("dump", *subject, "--store", "counts", "--state-dir", "nowhere", status=2),
        )
        self.assertFalse((self.directory / "nowhere").exists())
