"""A scenario file gives the same results on a broker as in the simulator."""

import json
import os
import subprocess

from broker_case import InlineCase
from cluster import Record

# librdkafka cannot write timestamp 0, so Weir writes and reads 1 with this header in its place.
ZERO_MARKER = ("weir.zero",)
LINES = [("b a", 0), ("a", 1), ("c a", 7), ("b", 3), ("d", 0)]
RUNNING_COUNTS = [
    ("b", 1, 0),
    ("a", 1, 0),
    ("a", 2, 1),
    ("c", 1, 7),
    ("a", 3, 7),
    ("b", 2, 3),
    ("d", 1, 0),
]


def line_record(line: str, timestamp: int) -> Record:
    marker = ZERO_MARKER if timestamp == 0 else ()
    return Record(b"key", json.dumps(line).encode(), timestamp or 1, header_names=marker)


def decode(record: Record) -> tuple[str, int, int]:
    assert record.key is not None and record.value is not None
    is_zero = (record.timestamp, record.header_names) == (1, ZERO_MARKER)
    return record.key.decode(), json.loads(record.value), 0 if is_zero else record.timestamp


class InlineTopologyTest(InlineCase):
    def test_run_and_replay_agree_also_on_timestamp_zero(self) -> None:
        self.create_topics()
        scenario = self.scenario(
            {"op": "flat_map_values", "values": {"words": "$value"}},
            {"op": "aggregate", "fn": "count", "by": "$value"},
            {"op": "to_stream"},
            steps=[
                {"produce": {"topic": self.input, "key": "key", "value": line, "ts": timestamp}}
                for line, timestamp in LINES
            ],
        )
        replay = subprocess.check_output([os.environ["WEIR_BIN"], "replay", "--json", *scenario])
        simulated = json.loads(replay)["outputs"][self.output]

        self.cluster.produce(self.input, [line_record(*line) for line in LINES])
        # The simulator commits after each line; with no cache, one commit shows as much.
        instance = self.start(scenario, {"statestore.cache.max.bytes": 0})
        self.wait_until(
            lambda: len(self.cluster.read(self.output)) >= len(RUNNING_COUNTS), "all is counted"
        )
        self.assertEqual(instance.terminate(), 0, instance.log())

        real = [decode(record) for record in self.cluster.read(self.output)]
        self.assertEqual(real, RUNNING_COUNTS)
        self.assertEqual(real, [(each["key"], each["value"], each["ts"]) for each in simulated])
