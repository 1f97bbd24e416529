"""Three instances count a backlog of flights by destination and hour, and one is killed."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from cluster import Cluster, Record
from test_flights import EXAMPLE, decode_key, read_flights

PARTITIONS = 6
INSTANCES = 3
HOUR = 3_600_000
DAY = 24 * HOUR
GRACE = HOUR // 2
# The example alone would be read before there is time for a kill.
COPIES = 150
SETTINGS = {"processing.guarantee": "exactly_once_v2", "session.timeout.ms": 6000}

# By destination and the start of the hour.
Counts = Counter[tuple[str, int]]
Wait = Callable[[Callable[[], object], str], None]


class Process(Protocol):
    def log(self) -> str: ...

    def kill(self) -> None: ...


def backlog() -> list[Record]:
    """Placed by origin, as librdkafka would. WEIR_TEST_FLIGHTS names other flights."""
    if path := os.environ.get("WEIR_TEST_FLIGHTS"):
        flights = read_flights(Path(path))
    else:
        example = read_flights(EXAMPLE)
        times = [flight.timestamp for flight in example]
        period = ((max(times) - min(times)) // DAY + 1) * DAY
        flights = [
            flight._replace(timestamp=flight.timestamp + copy * period)
            for copy in range(COPIES)
            for flight in example
        ]
    return [f._replace(partition=zlib.crc32(f.key or b"") % PARTITIONS) for f in flights]


class Bounds(NamedTuple):
    """A flight that is late in its own partition may be counted or not."""

    on_time: Counts
    all: Counts


def bounds_of(flights: Sequence[Record]) -> Bounds:
    bounds = Bounds(Counter(), Counter())
    stream_times = [0] * PARTITIONS
    for flight in flights:
        start = flight.timestamp - flight.timestamp % HOUR
        window = json.loads(flight.value or b"")["to"], start
        stream_times[flight.partition] = max(stream_times[flight.partition], flight.timestamp)
        bounds.all[window] += 1
        if stream_times[flight.partition] < start + HOUR + GRACE:
            bounds.on_time[window] += 1
    return bounds


class Arrivals:
    """One run, on topics that are named after the application."""

    def __init__(self, cluster: Cluster, application: str, wait_until: Wait) -> None:
        self.cluster = cluster
        self.application = application
        self.wait_until = wait_until
        self.input = f"in-{application}"
        self.output = f"out-{application}"
        # With one partition, all results of a commit show at once.
        self.topics = {self.input: PARTITIONS, self.output: 1}

    def write_scenario(self, directory: Path) -> Path:
        # Kafka Streams opens a RocksDB for each half retention, so a short one takes it minutes.
        window = {"type": "tumbling", "size": HOUR, "grace": GRACE, "retention": 30 * DAY}
        topology = [
            {"op": "stream", "topic": self.input},
            {"op": "aggregate", "fn": "count", "by": "$value/to", "window": window, "store": "n"},
            {"op": "to_stream"},
            {"op": "to", "topic": self.output},
        ]
        file = directory / "arrivals.json"
        file.write_text(json.dumps({"format": 1, "topology": topology, "steps": []}))
        return file

    def flights_left(self) -> int:
        ends = self.cluster.end_offsets(self.input)
        return sum(ends) - sum(self.cluster.committed_offsets(self.input))

    def kill_in_mid_run(self, instances: Sequence[Process], sign_of_work: str) -> int:
        """Kills one whose log has that text, and returns how many flights were uncommitted."""

        def at_work() -> list[Process]:
            return [instance for instance in instances if sign_of_work in instance.log()]

        self.wait_until(at_work, "an instance has tasks")
        total = sum(self.cluster.end_offsets(self.input))
        self.wait_until(lambda: self.flights_left() <= 0.9 * total, "a tenth is committed")
        self.wait_until(
            lambda: len(self.cluster.members(self.application)) == INSTANCES, "all have joined"
        )
        at_work()[0].kill()
        if not (left := self.flights_left()):
            raise AssertionError("all flights had been read before the kill")
        return left

    def final_counts(self, bounds: Bounds) -> Counts:
        # Each step has a deadline of its own, since a JVM can take minutes for all of them.
        while left := self.flights_left():
            self.wait_until(lambda: self.flights_left() < left, "more flights are committed")
        # A later flight to each destination follows all others through the repartition topic.
        end = max(start for _, start in bounds.all) + DAY
        last = {(destination, end) for destination, _ in bounds.all}
        values = (json.dumps({"to": destination}).encode() for destination, _ in last)
        self.cluster.produce(self.input, [Record(b"last", value, end) for value in values])
        counts: dict[tuple[str, int], int] = {}

        def has_last_flights() -> bool:
            for record in self.cluster.read(self.output):
                counts[decode_key(record)] = json.loads(record.value or b"")
            return last <= counts.keys()

        self.wait_until(has_last_flights, "the last flights are counted")
        return Counter({window: count for window, count in counts.items() if window not in last})
