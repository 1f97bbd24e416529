"""Records at brokers' limits on size and time."""

import json

from confluent_kafka import Producer
from defaults_case import COUNT, DAY, TO_STREAM, DefaultsCase, now
from waiting import DEADLINE_SECONDS

MIB = 1 << 20


class LimitsCase(DefaultsCase):
    def send_text(self, size, count=1, partitions=1, **settings):
        common = {"bootstrap.servers": self.cluster.address, "message.max.bytes": 8 * MIB}
        producer = Producer({**common, **settings})
        value = json.dumps("x" * size).encode()
        for number in range(count):
            producer.produce(self.input, key=b"k", value=value, partition=number % partitions)
        self.assertEqual(producer.flush(DEADLINE_SECONDS), 0)


class SizeTest(LimitsCase):
    def test_what_brokers_accept_passes_through_a_repartition_and_a_store(self):
        self.create_topics()
        self.send_text(1_040_000)
        last = {**COUNT, "fn": "last", "by": "$key"}
        self.start(self.scenario(last, TO_STREAM))
        self.assertEqual(self.wait_for_values(1), ["x" * 1_040_000])

    def test_so_does_what_the_topics_own_limits_allow(self):
        for topic in (self.input, self.output):
            self.create_topic(topic, config={"max.message.bytes": str(4 * MIB)})
        self.send_text(3 * MIB)
        self.start(self.scenario({"op": "repartition"}))
        self.assertEqual(self.wait_for_values(1), ["x" * 3 * MIB])

    def test_small_records_pass_to_an_output_with_a_small_limit(self):
        self.create_topic(self.input)
        self.create_topic(self.output, config={"max.message.bytes": "10000"})
        self.send_text(100, count=20_000)
        self.run_to_the_end(self.scenario())
        self.assertEqual(len(self.values()), 20_000)

    def test_one_that_is_too_large_is_named_and_reaches_the_handler(self):
        self.create_topic(self.input)
        self.create_topic(self.output, config={"max.message.bytes": "10000"})
        self.send("a")
        self.send_text(20_000)
        self.send("b")
        instance = self.start(self.scenario())
        self.assert_fails(instance, 1, "KSTREAM-SINK", "offset 1", "max.message.bytes")
        self.run_to_the_end(self.scenario(), {"production.exception.handler": "skip"})
        self.assertEqual(self.values(), ["a", "b"])


class FutureTimestampTest(DefaultsCase):
    ANY_TIME = (("message.timestamp.after.max.ms", str(2**63 - 1)),)

    def setUp(self):
        super().setUp()
        self.create_topic(self.input, config=dict(self.ANY_TIME))
        self.send("a")
        self.send("b", timestamp=now() + 400 * DAY)
        self.send("c")

    def test_it_passes_the_internal_topics(self):
        self.create_topic(self.output, config=dict(self.ANY_TIME))
        self.start(self.scenario({**COUNT, "by": "$value"}, TO_STREAM))
        self.wait_until(lambda: self.last_counts() == self.sent, "all is counted")

    def test_an_output_that_refuses_it_is_named_and_reaches_the_handler(self):
        self.create_topic(self.output)
        instance = self.start(self.scenario())
        self.assert_fails(instance, 1, "KSTREAM-SINK", "offset 1", "message.timestamp.after.max.ms")
        self.run_to_the_end(self.scenario(), {"production.exception.handler": "skip"})
        self.assertEqual(self.values(), ["a", "c"])
