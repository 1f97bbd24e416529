"""The cluster as one application sees it: how far it has come, and how its topics stand."""

import subprocess

from cluster import Cluster
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient
from waiting import DEADLINE_SECONDS

# A question to a broker that has died gets no answer, so it times out early and asked again.
PATIENCE_SECONDS = 5


class Group(Cluster):
    def close(self) -> None:
        super().close()
        # They would go on calling a cluster that is gone, and say so after the verdict.
        del self._admin, self._producer

    def end_offsets(self, topic: str, isolation: str = "read_uncommitted") -> list[int]:
        consumer = self._consumers[isolation]
        # A consumer that reads nothing would not learn of a new leader otherwise.
        consumer.list_topics(timeout=PATIENCE_SECONDS)
        return [
            consumer.get_watermark_offsets(partition, timeout=PATIENCE_SECONDS)[1]
            for partition in self._partitions(topic)
        ]

    def committed_offsets(self, topic: str) -> list[int]:
        consumer = self._consumers["read_uncommitted"]
        found = consumer.committed(self._partitions(topic), timeout=PATIENCE_SECONDS)
        return [max(partition.offset, 0) for partition in found]

    def partition_counts(self) -> dict[str, int]:
        topics = self._admin.list_topics(timeout=PATIENCE_SECONDS).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def is_empty(self, group: str) -> bool:
        # One that has seen the group's coordinator die can wait for it in vain ever after.
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 3})
        return not self.members(group)

    def has_committed(self, topic: str, offsets: list[int]) -> bool:
        pairs = zip(self.committed_offsets(topic), offsets, strict=True)
        return all(committed >= offset for committed, offset in pairs)

    def has_finished(self, topic: str) -> bool:
        """Whether no record is left to process. Markers and aborted records may be."""
        if self.has_open_transaction(topic):
            return False
        command = [*self._kcat_consumer, "-c", "1", "-f", "x"]
        command += ["-t", topic, "-X", "isolation.level=read_committed"]
        return not any(
            subprocess.check_output(
                [*command, "-p", str(partition), "-o", str(offset)], timeout=DEADLINE_SECONDS
            )
            for partition, offset in enumerate(self.committed_offsets(topic))
        )

    def fewest_replicas_in_sync(self) -> int:
        """Over every partition of every topic."""
        topics = self._admin.list_topics(timeout=PATIENCE_SECONDS).topics.values()
        return min(len(each.isrs) for topic in topics for each in topic.partitions.values())

    def _partitions(self, topic: str) -> list[TopicPartition]:
        try:
            return super()._partitions(topic)
        except KeyError:
            # One broker can know of a new topic before another does.
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART)) from None
