"""Java's kafka-consumer-groups shows Weir's lag, and moves its offsets."""

import json
from collections import Counter

from broker_case import InlineCase
from cluster import Record
from instance import Instance, holding_work
from java import GroupTool

PARTITIONS = 3


class GroupToolTest(InlineCase):
    def setUp(self) -> None:
        super().setUp()
        self.create_topics(PARTITIONS)
        self.tool = GroupTool(self.cluster.address, self.application)
        self.lists = self.scenario({"op": "aggregate", "fn": "list"}, {"op": "to_stream"})

    def test_lag(self) -> None:
        self.feed(2, 2, 2)
        self.run_to_the_end()
        self.feed(5, 0, 3)
        self.assertEqual(self.tool.lags(), {self.input: [5, 0, 3]})

        # Work that is not committed is still lag.
        weir = self.start(self.lists, holding_work())
        self.feed(1, 4, 0)
        self.wait_until(
            lambda: len(self.cluster.read(self.output, "read_uncommitted")) >= 19, "all is read"
        )
        self.assertEqual(self.tool.lags(), {self.input: [6, 4, 3]})
        self.assertEqual(weir.terminate(), 0, weir.log())

        weir = self.start_uncached()
        self.feed(1, 1, 1)
        self.wait_until_committed(self.input)
        self.assertEqual(self.tool.lags(), {self.input: [0, 0, 0]})
        self.assertEqual(weir.terminate(), 0, weir.log())

    def test_offsets_move_only_while_weir_is_stopped_and_state_stays(self) -> None:
        self.feed(4, 4, 4)
        weir = self.start_uncached()
        self.wait_until_committed(self.input)
        self.assertIn("is inactive", self.tool.reset_offsets(self.input, "--to-earliest"))
        self.assertEqual(self.cluster.committed_offsets(self.input), [4, 4, 4])
        self.assertEqual(weir.terminate(), 0, weir.log())

        self.feed(3, 3, 3)
        self.tool.reset_offsets(f"{self.input}:0", "--to-offset", "2")
        self.tool.reset_offsets(f"{self.input}:1", "--shift-by", "2")
        self.assertEqual(self.cluster.committed_offsets(self.input), [2, 6, 4])
        self.run_to_the_end()

        offsets_read = {
            b"key0": [0, 1, 2, 3, 2, 3, 4, 5, 6],
            b"key1": [0, 1, 2, 3, 6],
            b"key2": [0, 1, 2, 3, 4, 5, 6],
        }
        records = self.cluster.read(self.output)
        self.assertEqual({each.key: json.loads(each.value) for each in records}, offsets_read)
        updates = {key: len(offsets) for key, offsets in offsets_read.items()}
        self.assertEqual(Counter(each.key for each in records), updates)

    def feed(self, *counts: int) -> None:
        """Adds that many records to each partition. It has one key, and values are offsets."""
        ends = self.cluster.end_offsets(self.input)
        records = [
            Record(f"key{partition}".encode(), str(offset).encode(), offset + 1, partition)
            for partition, (end, count) in enumerate(zip(ends, counts, strict=True))
            for offset in range(end, end + count)
        ]
        self.cluster.produce(self.input, records)

    def start_uncached(self) -> Instance:
        return self.start(self.lists, {"statestore.cache.max.bytes": 0})

    def run_to_the_end(self) -> None:
        weir = self.start_uncached()
        self.wait_until_committed(self.input)
        self.assertEqual(weir.terminate(), 0, weir.log())
        self.wait_until(
            lambda: not self.cluster.has_open_transaction(self.output), "the last commit shows"
        )
