"""What all ops have in common."""

from collections import deque
from dataclasses import dataclass, field


class Stopped(Exception):
    """The application fails on the current record."""


@dataclass
class World:
    """All that lies outside the ops."""

    # The ops that read each input or internal topic.
    sources: dict = field(default_factory=dict)
    # The unread records of each internal topic.
    unread: dict = field(default_factory=dict)
    # What each sink topic got in this step.
    written: dict = field(default_factory=dict)
    dropped: int = 0


class Flow:
    """An op's output. Its readers get each record in turn, depth first."""

    def __init__(self, world):
        self.world = world
        self.inputs = []
        self.readers = []
        self.feeds_left_join = False

    def read(self, flow, reader):
        self.inputs.append(flow)
        flow.readers.append(reader)

    def send(self, record):
        for reader in self.readers:
            reader(record)

    def upstream(self):
        """This op, and all whose records reach it without crossing a topic."""
        return {self}.union(*(flow.upstream() for flow in self.inputs))

    def drop(self):
        self.world.dropped += 1

    def want_null_keys(self):
        """A left or outer stream join wants them, from every repartition upstream."""
        if not self.feeds_left_join:
            self.feeds_left_join = True
            for flow in self.inputs:
                flow.want_null_keys()


class Source(Flow):
    def __init__(self, world, topic):
        super().__init__(world)
        world.sources.setdefault(topic, []).append(self)


class InternalTopic(Source):
    """Holds records until the driver reads them."""

    def __init__(self, world, topic):
        super().__init__(world, topic)
        self.unread = world.unread[topic] = deque()

    def upstream(self):
        return {self}

    def write(self, record):
        self.unread.append(record)
