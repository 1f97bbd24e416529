"""What an operator sees of a running instance, and of its failed records."""

import re
import time

from broker_case import InlineCase
from cluster import Record
from instance import Instance, holding_work
from web import get

NOW = int(time.time() * 1000)
COUNT = ({"op": "aggregate", "fn": "count", "store": "counts"}, {"op": "to_stream"})


class MonitoringTest(InlineCase):
    def serve(self, settings: dict[str, object], state: str = "state") -> tuple[Instance, str]:
        instance = self.start([*self.scenario(*COUNT), "--http", "127.0.0.1:0"], settings, state)
        instance.wait_for_log("serving http://")
        return instance, re.findall(r"serving http://(\S+)", instance.log())[0]

    def total(self, address: str, name: str) -> float:
        found = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", get(address, "/metrics")[1], re.M)
        return sum(map(float, found))

    def test_metrics_and_probes(self) -> None:
        self.create_topics(2)
        self.cluster.produce(
            self.input, [Record(b"a", b"1", NOW), Record(b"b", b"1", NOW), Record(None, b"1", NOW)]
        )
        instance, address = self.serve({"num.stream.threads": 2})
        self.wait_until(lambda: get(address, "/health/ready") == (200, "running\n"), "it is ready")
        self.wait_until_committed(self.input)
        self.wait_until(lambda: self.total(address, "weir_store_bytes") > 0, "the store has a size")

        self.assertEqual(get(address, "/health/live")[0], 200)
        self.assertEqual(get(address, "/other")[0], 404)
        self.assertEqual(self.total(address, "weir_input_records_total"), 3)
        self.assertEqual(self.total(address, "weir_output_records_total"), 2)
        self.assertEqual(self.total(address, "weir_dropped_records_total"), 1)
        self.assertEqual(self.total(address, "weir_input_lag"), 0)
        for name in ("rocksdb_memory_bytes", "rocksdb_disk_bytes", "commit_duration_seconds_count"):
            self.assertGreater(self.total(address, f"weir_{name}"), 0, name)

        taken = self.start([*self.scenario(*COUNT), "--http", address], {}, "other")
        self.assert_fails(taken, 1, "cannot serve HTTP", "in use")
        self.assertEqual(instance.terminate(), 0, instance.log())

    def test_an_instance_that_waits_for_its_tasks_is_live_and_not_ready(self) -> None:
        self.create_topics()
        first, _ = self.serve({"session.timeout.ms": 300_000})
        first.wait_for_log("is running")
        # The group waits for the dead member, so no plan can come.
        first.kill()
        _, address = self.serve({})
        self.wait_until(lambda: get(address, "/health/ready") == (503, "rebalancing\n"), "it waits")
        self.assertEqual(get(address, "/health/live")[0], 200)

    def test_an_address_without_a_port_is_refused(self) -> None:
        self.assert_fails(self.start([*self.scenario(), "--http", "127.0.0.1"]), 2, "HOST:PORT")

    def test_dead_letters_are_in_the_transaction(self) -> None:
        self.create_topics()
        dead = f"dead-{self.application}"
        self.create_topic(dead)
        large = b'"' + b"x" * 3000 + b'"'
        self.cluster.produce(
            self.input, [Record(b"a", b"{", NOW), Record(b"b", large, NOW), Record(b"c", b"1", NOW)]
        )
        settings = {
            "errors.dead.letter.queue.topic.name": dead,
            "deserialization.exception.handler": "dead_letter",
            "production.exception.handler": "dead_letter",
            "producer.message.max.bytes": 2000,
        }
        first = self.start(self.scenario(), {**settings, **holding_work()})
        self.wait_until(lambda: self.cluster.has_open_transaction(dead), "a letter is written")
        first.kill()
        self.start(self.scenario(), settings)
        self.wait_until_committed(self.input)
        self.wait_until(lambda: len(self.cluster.read(dead)) >= 2, "the letters are committed")
        self.wait_until(lambda: self.cluster.read(self.output), "the result is committed")

        self.assertEqual(
            [(r.key, r.value) for r in self.cluster.read(dead)], [(b"a", b"{"), (b"b", None)]
        )
        self.assertEqual([r.key for r in self.cluster.read(self.output)], [b"c"])
