"""Base classes for tests that need a broker."""

import json
from collections.abc import Callable, Mapping, Sequence

from cluster import Cluster
from instance import Instance, Settings
from run_case import RunCase
from waiting import wait_until


class BrokerCase(RunCase):
    def setUp(self) -> None:
        super().setUp()
        self.cluster = Cluster(group=self.application)
        self.addCleanup(self.cluster.close)

    def start(
        self, subject: Sequence[str], settings: Settings | None = None, state: str = "state"
    ) -> Instance:
        return self.start_on(self.cluster.address, subject, settings or {}, state)

    def create_topic(
        self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        """Fails if the topic exists, so that a test never deletes what it did not create."""
        self.cluster.create_topic(name, partitions, config or {})
        self.addCleanup(self.cluster.delete_topic, name)

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        try:
            wait_until(condition, what)
        except AssertionError as error:
            logs = (f"instance {n}:\n{each.log()}" for n, each in enumerate(self.instances))
            raise AssertionError("\n".join([str(error), *logs])) from None

    def wait_until_committed(self, topic: str) -> None:
        """For a topic that is written without transactions, whose last offset is a record's."""
        ends = self.cluster.end_offsets(topic)
        self.wait_until(
            lambda: self.cluster.committed_offsets(topic) == ends, f"all of {topic} is committed"
        )


class InlineCase(BrokerCase):
    """Runs inline topologies from one topic to another, both named after the application."""

    def setUp(self) -> None:
        super().setUp()
        self.input = f"in-{self.application}"
        self.output = f"out-{self.application}"

    def create_topics(self, partitions: int = 1) -> None:
        self.create_topic(self.input, partitions)
        self.create_topic(self.output, partitions)

    def scenario(self, *nodes: object, steps: Sequence[object] = ()) -> list[str]:
        """Writes a scenario file, and returns the arguments that name it."""
        topology = [
            {"op": "stream", "topic": self.input},
            *nodes,
            {"op": "to", "topic": self.output},
        ]
        file = self.directory / "scenario.json"
        file.write_text(json.dumps({"format": 1, "topology": topology, "steps": steps}))
        return [str(file)]
