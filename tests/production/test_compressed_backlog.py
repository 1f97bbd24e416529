"""The memory that a backlog of compressed records takes."""

from cluster import Record
from defaults_case import now
from test_record_limits import MIB, LimitsCase


class CompressedBacklogTest(LimitsCase):
    PARTITIONS = 16

    def test_zstd_stays_within_the_documented_bound(self):
        self.create_topics(self.PARTITIONS)
        scenario = self.scenario({"op": "filter", "where": False})
        self.cluster.produce(self.input, [Record(b"k", b"1", now())])
        idle = self.start(scenario)
        self.wait_until_committed(self.input)
        baseline = idle.peak_memory()
        self.assertEqual(idle.terminate(), 0, idle.log())

        # 48 MB to a partition, in batches of 1 MB that take under 1 KB each.
        self.send_text(
            20_000, 2400 * self.PARTITIONS, self.PARTITIONS, **{"compression.type": "zstd"}
        )
        busy = self.start(scenario)
        self.wait_until_committed(self.input)
        self.assertLess(busy.peak_memory() - baseline, self.PARTITIONS * 4 * MIB)
