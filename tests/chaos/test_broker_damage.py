"""What befalls brokers and their disks, on clusters of the tests' own."""

import os
import signal
import struct
from pathlib import Path

from brokers import Brokers
from confluent_kafka import Producer
from defaults_case import COUNT, TO_STREAM, DefaultsCase


class OwnClusterCase(DefaultsCase):
    size = 1

    @classmethod
    def setUpClass(cls):
        cls.brokers = Brokers(Path(os.environ["WEIR_CHAOS_DIR"]) / "kafka", cls.size)
        cls.addClassCleanup(cls.brokers.stop)
        os.environ["WEIR_TEST_BROKERS"] = cls.brokers.start()


class DamageTest(OwnClusterCase):
    def setUp(self):
        super().setUp()
        self.create_topics()
        self.segment = self.brokers.first_segment(self.input)

    def lose_all_but_the_first_batch(self):
        """As in a power cut, before the log was flushed."""
        self.brokers.kill(1)
        (length,) = struct.unpack_from(">i", self.segment.read_bytes(), 8)
        os.truncate(self.segment, 12 + length)
        self.brokers.revive()
        self.cluster.renew_producer()

    def test_a_flipped_bit_stops_the_application(self):
        self.send(["1000"])
        at = self.segment.read_bytes().rindex(b"1000")
        with self.segment.open("r+b") as file:
            file.seek(at)
            file.write(b"9")
        self.assert_fails(self.start(self.scenario()), 1, self.input, "CRC")
        self.assertEqual(self.values(), [])

    def test_an_input_that_is_truncated_and_regrown_during_a_stop(self):
        for keys in ("a", "bc"):
            self.send(keys)
        self.run_to_the_end(self.scenario())
        self.lose_all_but_the_first_batch()
        self.send("wxyz")
        self.assert_fails(self.start(self.scenario()), 1, self.input, "truncated")
        self.assertEqual(self.values(), ["a", "b", "c"])

    def test_an_input_that_is_truncated_under_a_running_application(self):
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        for keys in ("a", "bc"):
            self.send(keys)
        self.wait_until_committed(self.input)
        self.lose_all_but_the_first_batch()
        self.assert_fails(instance, 1, self.input, "truncated")
        self.assertEqual(self.last_counts(), self.sent)

    def most_unread_bytes(self):
        """In any of the broker's connections."""
        port = f":{int(self.cluster.address.rpartition(':')[2]):04X}"
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        return max(int(row[4].partition(":")[2], 16) for row in rows if row[1].endswith(port))

    def test_a_batch_lands_after_its_producer_has_gone(self):
        producer = Producer({"bootstrap.servers": self.cluster.address, "log_level": 0})
        producer.produce(self.input, b"first")
        self.assertEqual(producer.flush(60), 0)
        self.brokers.send(1, signal.SIGSTOP)
        try:
            producer.produce(self.input, b"x" * 20_000)
            self.wait_until(lambda: self.most_unread_bytes() > 20_000, "the batch is in flight")
            producer.purge()
            del producer
        finally:
            self.brokers.send(1, signal.SIGCONT)
        self.wait_until(lambda: self.cluster.end_offsets(self.input) == [2], "it has landed")

    def test_with_the_brokers_gone_the_log_says_so_and_it_is_not_ready(self):
        instance = self.start_with_probes(self.scenario())
        self.wait_for_readiness(instance, 200)
        self.brokers.kill(1)
        try:
            instance.wait_for_log("waiting for the brokers")
            self.wait_for_readiness(instance, 503)
        finally:
            self.brokers.revive()
        self.wait_for_readiness(instance, 200)
        self.send("a")
        self.assertEqual(self.wait_for_values(1), ["a"])


class ReplicasTest(OwnClusterCase):
    size = 2

    def setUp(self):
        super().setUp()
        for topic in (self.input, self.output):
            self.cluster.create_topic(topic, 1, {}, replicas=2)
        self.subject = self.scenario({**COUNT, "by": "$value"}, TO_STREAM)

    def test_internal_topics_have_as_many_as_the_inputs(self):
        self.run_to_the_end(self.subject)
        own = [
            name for name in self.cluster.partition_counts() if name.startswith(self.application)
        ]
        self.assertEqual([self.cluster.replicas(name) for name in own], [2] * 7)

    def test_an_existing_one_with_one_replica_is_refused(self):
        self.cluster.create_topic(self.changelog, 1, {"cleanup.policy": "compact"}, replicas=1)
        self.assert_fails(self.start(self.subject), 2, self.changelog, "1 replica")
        self.run_to_the_end(self.subject, {"replication.factor": 1})
