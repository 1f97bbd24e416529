"""The broker in WEIR_TEST_BROKERS, seen through clients that share no code with Weir's engine."""

import ctypes
import io
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
)
from waiting import DEADLINE_SECONDS, wait_until


class Record(NamedTuple):
    key: bytes | None
    value: bytes | None
    timestamp: int
    partition: int = 0
    header_names: tuple[str, ...] = ()


class Cluster:
    def __init__(self, group: str) -> None:
        self.address = os.environ.get("WEIR_TEST_BROKERS", "")
        if not self.address:
            raise AssertionError("WEIR_TEST_BROKERS is not set; scripts/test starts a broker")
        kcat = shutil.which("kcat") or shutil.which("kafkacat")
        if not kcat:
            raise AssertionError("kcat is not on PATH; scripts/test installs it")
        # Without -E, kcat exits on a dropped connection, where any other client reconnects.
        self._kcat_consumer = [kcat, "-C", "-q", "-e", "-E", "-b", self.address]
        common = {"bootstrap.servers": self.address, "log_level": 3}
        self._admin = AdminClient(common)
        self._producer_settings = {**common, "enable.idempotence": True}
        self.renew_producer()
        # These only ask for offsets, and never join the group.
        self._consumers = {
            isolation: Consumer({**common, "group.id": group, "isolation.level": isolation})
            for isolation in ("read_committed", "read_uncommitted")
        }

    def renew_producer(self) -> None:
        """The old one would go by what it knew of a topic."""
        self._producer = Producer(self._producer_settings)

    def close(self) -> None:
        for consumer in self._consumers.values():
            consumer.close()

    def partition_counts(self) -> dict[str, int]:
        # Asking for all topics, since asking for one by name could create it.
        topics = self._admin.list_topics(timeout=DEADLINE_SECONDS).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def create_topic(
        self, name: str, partitions: int, config: Mapping[str, str], replicas: int = -1
    ) -> None:
        # Tests' records carry old timestamps, which retention by time would delete at once.
        topic = NewTopic(name, partitions, replicas, config={"retention.ms": "-1", **config})
        self._admin.create_topics([topic])[name].result()
        wait_until(lambda: name in self.partition_counts(), f"topic {name} shows")

    def grow_topic(self, name: str, partitions: int) -> None:
        self._admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        wait_until(lambda: self.partition_counts()[name] == partitions, f"topic {name} has grown")
        self.renew_producer()

    def configure_topic(self, name: str, config: Mapping[str, str]) -> None:
        entries = [
            ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
            for key, value in config.items()
        ]
        resource = ConfigResource("topic", name, incremental_configs=entries)
        self._admin.incremental_alter_configs([resource])[resource].result()
        wait_until(lambda: config.items() <= self.topic_config(name).items(), f"{name} has changed")

    def replicas(self, topic: str) -> int:
        partitions = self._admin.list_topics(timeout=DEADLINE_SECONDS).topics[topic].partitions
        return min(len(partition.replicas) for partition in partitions.values())

    def delete_group(self, group: str) -> None:
        """With its offsets. It must have no members."""
        self._admin.delete_consumer_groups([group])[group].result()

    def members(self, group: str) -> list[str]:
        found = self._admin.describe_consumer_groups([group])[group].result()
        return [member.client_id for member in found.members]

    def delete_topic(self, name: str) -> None:
        if name in self.partition_counts():
            self._admin.delete_topics([name])[name].result()
        wait_until(lambda: name not in self.partition_counts(), f"topic {name} is gone")
        self.renew_producer()

    def delete_before(self, topic: str, offset: int, partition: int = 0) -> None:
        before = [TopicPartition(topic, partition, offset)]
        # This client's delete_records releases the list, though it does not own it.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(before))
        for future in self._admin.delete_records(before).values():
            future.result()

    def topic_config(self, name: str) -> dict[str, str]:
        resource = ConfigResource("topic", name)
        entries = self._admin.describe_configs([resource])[resource].result()
        return {key: entry.value for key, entry in entries.items()}

    def produce(self, topic: str, records: Iterable[Record]) -> None:
        errors = []
        for record in records:
            while len(self._producer) > 50_000:
                self._producer.poll(0.1)
            self._producer.produce(
                topic,
                key=record.key,
                value=record.value,
                timestamp=record.timestamp,
                partition=record.partition,
                headers=[(name, None) for name in record.header_names],
                on_delivery=lambda error, _: errors.append(error),
            )
        if self._producer.flush(DEADLINE_SECONDS) or any(errors):
            raise AssertionError(f"writing to {topic} failed: {set(map(str, errors))}")

    def _consume(self, topic: str, isolation: str, *output: str) -> bytes:
        command = [*self._kcat_consumer, "-t", topic]
        command += ["-X", f"isolation.level={isolation}", "-X", "fetch.wait.max.ms=10"]
        # kcat sets a property that newer releases of librdkafka warn about.
        command += ["-X", "log_level=3"]
        return subprocess.check_output([*command, *output], timeout=DEADLINE_SECONDS)

    def read_as_json(self, topic: str) -> bytes:
        return self._consume(topic, "read_committed", "-J")

    def read(self, topic: str, isolation: str = "read_committed") -> list[Record]:
        # Lengths come first, because keys and values are binary.
        output = io.BytesIO(self._consume(topic, isolation, "-f", r"%K %S %T %p %h\n%k%s"))
        records = []
        while line := output.readline():
            *numbers, headers = line.decode().rstrip("\n").split(" ", 4)
            key_size, value_size, timestamp, partition = map(int, numbers)
            key = output.read(key_size) if key_size >= 0 else None
            value = output.read(value_size) if value_size >= 0 else None
            names = tuple(header.split("=")[0] for header in headers.split(",") if header)
            records.append(Record(key, value, timestamp, partition, names))
        return records

    def end_offsets(self, topic: str, isolation: str = "read_uncommitted") -> list[int]:
        consumer = self._consumers[isolation]
        return [
            consumer.get_watermark_offsets(partition, timeout=DEADLINE_SECONDS)[1]
            for partition in self._partitions(topic)
        ]

    def start_offset(self, topic: str) -> int:
        consumer, partition = self._consumers["read_uncommitted"], TopicPartition(topic, 0)
        return int(consumer.get_watermark_offsets(partition, timeout=DEADLINE_SECONDS)[0])

    def has_open_transaction(self, topic: str) -> bool:
        written = self.end_offsets(topic)
        stable = self.end_offsets(topic, "read_committed")
        return any(low < high for low, high in zip(stable, written, strict=True))

    def committed_offsets(self, topic: str) -> list[int]:
        """The group's offset in each partition, 0 where it has none."""
        # Under read_committed the call would wait for any open transaction that holds offsets.
        consumer = self._consumers["read_uncommitted"]
        found = consumer.committed(self._partitions(topic), timeout=DEADLINE_SECONDS)
        return [max(partition.offset, 0) for partition in found]

    def _partitions(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(topic, index) for index in range(self.partition_counts()[topic])]
