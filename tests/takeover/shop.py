"""The application that changes hands, and an input that has only one right result.

The input comes in rounds, each committed before the next is written. A round feeds one side of the
join, and the windowed count reads one partition, so both see their records in a fixed order. The
order behind the repartition is open, but does not matter to a count.
"""

import json
import random
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from cluster import Cluster, Record
from confluent_kafka.admin import AdminClient
from waiting import DEADLINE_SECONDS, wait_until

PARTITIONS = 3
INPUTS = ("views", "orders", "payments")
OUTPUTS = ("page-counts", "visits", "settlements")
SECOND = 1000
# Recent, because brokers delete a window changelog's records by their timestamps.
START = (int(time.time()) // 3600 - 2) * 3600 * SECOND

Round = dict[str, list[Record]]
Results = dict[str, Counter[Record]]


def topology(topics: dict[str, str]) -> list[object]:
    """All stores but one, and the repartition topic, have generated names."""
    visit = {"type": "tumbling", "size": 30 * SECOND, "grace": 15 * SECOND}
    settlement = {"before": 45 * SECOND, "grace": 60 * SECOND}
    return [
        {"op": "stream", "topic": topics["views"], "id": "views"},
        {"op": "aggregate", "fn": "count", "by": "$value"},
        {"op": "to_stream"},
        {"op": "to", "topic": topics["page-counts"]},
        {"op": "aggregate", "from": "views", "fn": "count", "window": visit, "store": "visits"},
        {"op": "suppress", "until": "window_closes"},
        {"op": "to_stream"},
        {"op": "to", "topic": topics["visits"]},
        {"op": "stream", "topic": topics["payments"], "id": "payments"},
        {"op": "stream", "topic": topics["orders"]},
        {"op": "join", "with": "payments", "type": "outer", "window": settlement},
        {"op": "to", "topic": topics["settlements"]},
    ]


def record(user: int, value: str, timestamp: int) -> Record:
    return Record(f"user{user}".encode(), json.dumps(value).encode(), timestamp, user % PARTITIONS)


def make_round(number: int) -> Round:
    """Rounds are 20 s apart. In each partition, one begins with a record that is far too late."""
    chance = random.Random(number)
    now = START + number * 20 * SECOND
    side = ("orders", "payments")[number % 2]
    # No two of these are close enough to be joined.
    long_ago = START - (number + 10) * 60 * SECOND
    late = [(user, long_ago) for user in range(PARTITIONS)] if number > 0 else []

    def scatter(count: int, users: int, seconds_back: int) -> list[tuple[int, int]]:
        times = range(now - seconds_back * SECOND, now + 20 * SECOND)
        return late + [(chance.randrange(users), each) for each in chance.sample(times, count)]

    return {
        # Some of these miss their window's grace period.
        "views": [
            record(user, f"page{chance.randrange(12)}", at) for user, at in scatter(45, 18, 35)
        ],
        # None of these comes after its own window, where Kafka Streams' results depend on its bugs.
        side: [
            record(user, f"{side}-{number}-{at - START}", at) for user, at in scatter(60, 72, 25)
        ],
    }


def closing_round() -> Round:
    """Closes every window but its own."""
    closing = [record(user, "closing", START + 3600 * SECOND) for user in range(PARTITIONS)]
    return {"views": closing, "orders": closing}


ROUNDS = [*map(make_round, range(10)), closing_round()]


class Shop:
    """The topics and the scenario file of one application id."""

    def __init__(self, application: str, directory: Path, cleanups: ExitStack) -> None:
        self.application = application
        self.cluster = Cluster(group=application)
        cleanups.callback(self.cluster.close)
        self.topics = {name: f"{name}-{application}" for name in INPUTS + OUTPUTS}
        for topic in self.topics.values():
            self.cluster.create_topic(topic, PARTITIONS, {})
            cleanups.callback(self.cluster.delete_topic, topic)
        self.scenario = directory / f"{application}.json"
        self.scenario.write_text(
            json.dumps({"format": 1, "topology": topology(self.topics), "steps": []})
        )

    def internal_topics(self, ending: str) -> list[str]:
        return sorted(
            topic
            for topic in self.cluster.partition_counts()
            if topic.startswith(f"{self.application}-") and topic.endswith(ending)
        )

    def write(self, records: Round) -> None:
        for name, batch in records.items():
            self.cluster.produce(self.topics[name], batch)

    def has_committed(self, topic: str) -> bool:
        return self.cluster.committed_offsets(topic) == self.cluster.end_offsets(topic)

    def has_committed_inputs(self) -> bool:
        return all(self.has_committed(self.topics[name]) for name in INPUTS)

    def views_counted(self) -> int:
        return sum(int(each.value) for each in self._latest_counts())

    def has_counted_views(self) -> bool:
        return self.views_counted() >= sum(self.cluster.end_offsets(self.topics["views"]))

    def wait_until_transactions_have_ended(self) -> None:
        """A commit's markers reach the partitions some time after it has returned."""
        topics = [*self.internal_topics("-repartition"), *map(self.topics.get, OUTPUTS)]
        wait_until(
            lambda: not any(map(self.cluster.has_open_transaction, topics)),
            "no transaction is open",
        )

    def wait_until_group_is_empty(self) -> None:
        admin = AdminClient({"bootstrap.servers": self.cluster.address, "log_level": 3})

        def is_empty() -> bool:
            answers = admin.describe_consumer_groups(
                [self.application], request_timeout=DEADLINE_SECONDS
            )
            return not answers[self.application].result().members

        wait_until(is_empty, "the group is empty")

    def results(self) -> Results:
        """Whole records, with partition and timestamp: each page's last count, and all others."""
        return {
            "page-counts": Counter(self._latest_counts()),
            "visits": Counter(self.cluster.read(self.topics["visits"])),
            "settlements": Counter(self.cluster.read(self.topics["settlements"])),
        }

    def _latest_counts(self) -> list[Record]:
        records = self.cluster.read(self.topics["page-counts"])
        return list({(each.key, each.partition): each for each in records}.values())
