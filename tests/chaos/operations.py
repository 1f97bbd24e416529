"""What operators do to topics while the applications run."""

from collections.abc import Mapping, Sequence

from feeder import Feeder
from fleet import Application
from rig import Rig
from schedule import Fault, Kind


class Operations:
    KINDS = (Kind.DELETE_RECORDS, Kind.RECREATE, Kind.GROW, Kind.CONFIGURE)

    def __init__(
        self,
        rig: Rig,
        applications: Sequence[Application],
        feeders: Mapping[str, Feeder],
        growing: Mapping[str, int],
    ) -> None:
        """`feeders` go by topic. `growing` has the partitions of the topics that may gain more."""
        self._rig = rig
        self._applications = applications
        self._feeders = feeders
        self.partitions = dict(growing)

    def inject(self, fault: Fault) -> str:
        """Returns the topic's name. All brokers must be up."""
        application = self._applications[fault.victim % len(self._applications)]
        group, topic = application.group, application.reads[0]
        match fault.kind:
            case Kind.DELETE_RECORDS:
                for partition, offset in enumerate(group.committed_offsets(topic)):
                    group.delete_before(topic, offset, partition)
            case Kind.RECREATE:
                with self._feeders[topic].paused() as cluster:
                    self._rig.wait_until_caught_up(group, topic)
                    partitions = cluster.partition_counts()[topic]
                    cluster.delete_topic(topic)
                    cluster.create_topic(topic, partitions, {}, self._rig.brokers.count)
            case Kind.GROW:
                for grown in self.partitions:
                    self._grow(application, grown)
                return " and ".join(self.partitions)
            case Kind.CONFIGURE:
                topic = application.output
                limit = 2000 + int(fault.length * 50_000)
                group.configure_topic(topic, {"max.message.bytes": str(limit)})
        return topic

    def _grow(self, application: Application, topic: str) -> None:
        if topic not in self._feeders:
            application.group.grow_topic(topic, self.partitions[topic] + 1)
            self.partitions[topic] += 1
            return
        with self._feeders[topic].paused() as cluster:
            cluster.grow_topic(topic, self.partitions[topic] + 1)
            self.partitions[topic] += 1
