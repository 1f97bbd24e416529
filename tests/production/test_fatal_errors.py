"""What ends an instance, what it then says, and what it leaves committed."""

import json

from broker_case import InlineCase
from cluster import Record
from instance import Instance, Settings

DOUBLE_THE_TEXT = {"op": "map_values", "value": {"concat": ["$value", "$value"]}}


def text_record(text: str, partition: int = 0) -> Record:
    return Record(b"key", json.dumps(text).encode(), 1, partition)


class ExactlyOnceTest(InlineCase):
    guarantee = "exactly_once_v2"

    def test_an_undecodable_record_is_named_and_never_passed(self) -> None:
        self.create_topics(partitions=2)
        instance = self.start_doubling()
        self.cluster.produce(self.input, [text_record("a", 1), text_record("b", 1)])
        self.wait_until_committed(self.input)
        self.cluster.produce(self.input, [Record(b"key", b"{no json", 1, 1), text_record("c", 1)])

        place = (self.input, "partition 1", "offset 2")
        self.assert_fails(instance, 1, *place)
        self.assert_fails(self.start_doubling(), 1, *place)
        self.assertEqual(self.cluster.committed_offsets(self.input), [0, 2])
        self.assertEqual(self.results(), ["aa", "bb"])

    def test_an_undecodable_record_is_skipped_and_logged_on_request(self) -> None:
        self.create_topics()
        instance = self.start_doubling({"deserialization.exception.handler": "skip"})
        broken = Record(b"key", b"{no json", 1, 0)
        self.cluster.produce(self.input, [text_record("a"), broken, text_record("b")])
        self.wait_until_committed(self.input)
        self.assertEqual(self.results(), ["aa", "bb"])
        instance.wait_for_log(f"offset 1 of topic '{self.input}'")

    def test_an_output_too_large_for_the_client_is_not_skipped(self) -> None:
        self.create_topics()
        self.assert_stops_at(text_record("x" * 600_000))

    def test_an_output_too_large_for_the_topic_is_not_skipped(self) -> None:
        self.create_topic(self.input)
        self.create_topic(self.output, config={"max.message.bytes": "10000"})
        self.assert_stops_at(text_record("x" * 6000))

    def test_an_output_that_is_deleted_meanwhile_is_named(self) -> None:
        self.create_topics()
        instance = self.start_doubling()
        self.cluster.produce(self.input, [text_record("a")])
        self.wait_until_committed(self.input)
        self.cluster.delete_topic(self.output)
        self.cluster.produce(self.input, [text_record("b")])
        self.assert_fails(instance, 1, self.output, "Unknown")
        self.assertEqual(self.cluster.committed_offsets(self.input), [1])
        self.assertNotIn(self.output, self.cluster.partition_counts())

    def start_doubling(self, more: Settings | None = None) -> Instance:
        settings: Settings = {"processing.guarantee": self.guarantee, "commit.interval.ms": 100}
        return self.start(self.scenario(DOUBLE_THE_TEXT), {**settings, **(more or {})})

    def results(self) -> list[str]:
        return [json.loads(record.value or b"null") for record in self.cluster.read(self.output)]

    def assert_stops_at(self, oversized: Record) -> None:
        instance = self.start_doubling()
        self.cluster.produce(self.input, [text_record("a")])
        self.wait_until_committed(self.input)
        self.cluster.produce(self.input, [oversized])
        self.assert_fails(instance, 1, self.output, "too large")
        self.assertEqual(self.cluster.committed_offsets(self.input), [1])
        self.assertEqual(self.results(), ["aa"])


class AtLeastOnceTest(ExactlyOnceTest):
    guarantee = "at_least_once"


class StateDirectoryTest(InlineCase):
    def test_a_second_instance_is_refused_and_the_first_goes_on(self) -> None:
        self.create_topics()
        scenario = self.scenario()
        first = self.start(scenario)
        first.wait_for_log("is running")
        self.assert_fails(self.start(scenario), 1, str(self.directory / "state"), "locked")

        self.cluster.produce(self.input, [text_record("a")])
        self.wait_until_committed(self.input)
        self.assertEqual(first.terminate(), 0, first.log())


class JoiningTest(InlineCase):
    def test_an_instance_with_another_topology_is_refused_and_the_first_goes_on(self) -> None:
        self.create_topics(partitions=2)
        first = self.start(self.scenario())
        first.wait_for_log("is running")
        second = self.start(self.scenario(DOUBLE_THE_TEXT), {"state.dir": self.directory / "other"})
        self.assert_fails(second, 2, "another topology")

        self.cluster.produce(self.input, [text_record("a", 0), text_record("b", 1)])
        self.wait_until_committed(self.input)
        self.assertCountEqual([r.value for r in self.cluster.read(self.output)], [b'"a"', b'"b"'])
