"""Saves an application's topics, offsets and state directory, and puts them back on any broker."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import offsets
from cluster import Cluster
from confluent_kafka import Consumer, KafkaError, Producer, TopicCollection, TopicPartition
from confluent_kafka.admin import ConfigResource, NewTopic
from waiting import DEADLINE_SECONDS, wait_until

APPLICATION = "pinned"
# Of every topic, inputs too.
PREFIX = f"{APPLICATION}-"
RESULTS_TOPIC = f"{PREFIX}results"
# Fixtures grow old, and the broker must not delete or compact them for that.
FOR_EVER = str(2**62)
TIMELESS = {
    "retention.ms": "-1",
    "segment.ms": FOR_EVER,
    "message.timestamp.after.max.ms": FOR_EVER,
}

Json = dict[str, Any]
# For each topic, the id that it was saved with and the one that it has now.
NewIds = Mapping[bytes, bytes]


def to_text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("latin-1")


def to_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path: Path, objects: Sequence[Json]) -> None:
    path.write_text("".join(json.dumps(each) + "\n" for each in objects))


def with_new_ids(data: bytes, ids: NewIds) -> bytes:
    for saved, new in ids.items():
        assert len(saved) == len(new)
        data = data.replace(saved, new)
    return data


class PinnedCluster(Cluster):
    def __init__(self) -> None:
        super().__init__(group=APPLICATION)

    def topics(self) -> dict[str, int]:
        counts = sorted(self.partition_counts().items())
        return {name: count for name, count in counts if name.startswith(PREFIX)}

    def create_topics(self, topics: Sequence[Json]) -> None:
        new = [NewTopic(t["name"], t["partitions"], config=t["config"] | TIMELESS) for t in topics]
        for future in self._admin.create_topics(new).values():
            future.result()
        wait_until(lambda: len(self.topics()) == len(topics), "the topics show")

    def delete_topics(self) -> None:
        for future in self._admin.delete_topics(list(self.topics())).values():
            future.result()
        wait_until(lambda: not self.topics(), "the topics are gone")

    def unread_topics(self) -> set[str] | None:
        """Those that tasks have not committed to the end, or None if they grew meanwhile."""
        control = ("-plan", "-reports", "-advances", "-offsets", "-manifest")
        not_inputs = (*control, "-changelog", "-names", "-results")
        inputs = [name for name in self.topics() if not name.endswith(not_inputs)]
        ends = {name: self.end_offsets(name) for name in inputs}
        unread = {name for name in inputs if self.committed_offsets(name) != ends[name]}
        if any(self.end_offsets(name) != ends[name] for name in inputs):
            return None
        return {name.removeprefix(PREFIX) for name in unread}

    def save(self, folder: Path) -> None:
        ids = self._ids()
        write_lines(folder / "topics.jsonl", [self._describe(name, ids[name]) for name in ids])
        records = [each for name in ids if name != RESULTS_TOPIC for each in self._records(name)]
        write_lines(folder / "records.jsonl", records)

    def load(self, folder: Path) -> NewIds:
        """Every record gets its offset again. Only the topic ids in advances are changed."""
        topics = read_lines(folder / "topics.jsonl")
        self.create_topics(topics)
        now = self._ids()
        ids = {topic["id"].encode(): now[topic["name"]].encode() for topic in topics}
        self._write(read_lines(folder / "records.jsonl"), ids)
        # Waits until the group has a coordinator, which a new broker takes a while over.
        self.committed_offsets(RESULTS_TOPIC)
        for topic in topics:
            for committed in topic["committed"]:
                offsets.commit(self.address, APPLICATION, topic["name"], *committed)
        return ids

    def _ids(self) -> dict[str, str]:
        found = self._admin.describe_topics(TopicCollection(list(self.topics())))
        return {name: str(future.result().topic_id) for name, future in found.items()}

    def _describe(self, name: str, topic_id: str) -> Json:
        resource = ConfigResource("topic", name)
        entries = self._admin.describe_configs([resource])[resource].result().values()
        set_on_topic = 1
        committed = [
            (partition, *offsets.fetch(self.address, APPLICATION, name, partition))
            for partition in range(self.topics()[name])
        ]
        return {
            "name": name,
            "id": topic_id,
            "partitions": len(committed),
            "config": {each.name: each.value for each in entries if each.source == set_on_topic},
            "committed": [each for each in committed if each[1] >= 0],
        }

    def _records(self, topic: str) -> list[Json]:
        settings = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True}
        consumer = Consumer(
            {"bootstrap.servers": self.address, "fetch.wait.max.ms": 10, **settings}
        )
        records = []
        for partition, end in enumerate(self.end_offsets(topic)):
            consumer.assign([TopicPartition(topic, partition, 0)])
            messages = []
            while not (message := consumer.poll(DEADLINE_SECONDS)).error():
                messages.append(message)
            assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
            taken = {end, *(message.offset() for message in messages)}
            records += [
                {
                    "topic": topic,
                    "partition": partition,
                    "offset": message.offset(),
                    "ts": message.timestamp()[1],
                    "key": to_text(message.key()),
                    "value": to_text(message.value()),
                    "headers": [[name, to_text(value)] for name, value in message.headers() or []],
                    "marker_follows": message.offset() + 1 not in taken,
                }
                for message in messages
            ]
        consumer.close()
        return records

    def _write(self, records: Sequence[Json], ids: NewIds) -> None:
        placed: dict[int, int] = {}

        def send(producer: Producer, index: int, record: Json) -> None:
            value = to_bytes(record["value"])
            producer.produce(
                record["topic"],
                partition=record["partition"],
                timestamp=record["ts"],
                key=to_bytes(record["key"]),
                value=value and with_new_ids(value, ids),
                headers=[(name, to_bytes(text)) for name, text in record["headers"]],
                on_delivery=lambda _, message: placed.update({index: message.offset()}),
            )

        # A commit marker takes up an offset, so a record before one needs a transaction.
        marking = Producer({"bootstrap.servers": self.address, "transactional.id": "pinned-load"})
        marking.init_transactions(DEADLINE_SECONDS)
        for index, record in enumerate(records):
            if not record["marker_follows"]:
                send(self._producer, index, record)
                continue
            self._producer.flush(DEADLINE_SECONDS)
            marking.begin_transaction()
            send(marking, index, record)
            marking.commit_transaction(DEADLINE_SECONDS)
            topic = record["topic"]
            wait_until(lambda topic=topic: not self.has_open_transaction(topic), "the marker shows")
        self._producer.flush(DEADLINE_SECONDS)
        assert placed == {index: record["offset"] for index, record in enumerate(records)}


def save_state(state_dir: Path, folder: Path) -> None:
    with zipfile.ZipFile(folder / "state.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(state_dir.rglob("*")):
            # RocksDB's info log, which it never reads, has the machine's paths.
            if path.is_file() and not path.name.startswith("LOG"):
                archive.write(path, path.relative_to(state_dir))


def load_state(folder: Path, state_dir: Path, ids: NewIds) -> None:
    """Changes only the topic ids in checkpoints, since a broker chooses each new topic's id.

    The latest checkpoints are in the write-ahead logs, so RocksDB need not open the files for it.
    """
    with zipfile.ZipFile(folder / "state.zip") as archive:
        archive.extractall(state_dir)
    for path in state_dir.rglob("*.log"):
        log = bytearray(with_new_ids(path.read_bytes(), ids))
        assert len(log) <= 32768, "a record may be split between two blocks"
        # Each record is a checksum, a length of two bytes, a type, and the data.
        start = 0
        while start < len(log):
            end = start + 7 + int.from_bytes(log[start + 4 : start + 6], "little")
            log[start : start + 4] = masked_crc32c(log[start + 6 : end]).to_bytes(4, "little")
            start = end
        path.write_bytes(log)


def masked_crc32c(data: bytearray) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
