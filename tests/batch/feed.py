"""Reads a scenario's steps: which records each topic gets, and what is known of their order."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from math import inf

from layout import Layout
from relations import Arrival, Json, Key, Record, plain_key, require

# The last advance goes this far past the input, which is more than all windows and waits together.
CLOSING_TIME = 10_000


@cache
def partition_for(key: Key, partitions: int) -> int:
    """Kafka's default placement: MurmurHash2 of the key."""
    data = plain_key(key).encode()
    multiplier, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(data) - len(data) % 4
    state = 0x9747B28C ^ len(data)
    for start in range(0, whole, 4):
        word = int.from_bytes(data[start : start + 4], "little") * multiplier & mask
        state = (state * multiplier ^ (word ^ word >> 24) * multiplier) & mask
    if data[whole:]:
        state = (state ^ int.from_bytes(data[whole:], "little")) * multiplier & mask
    state = (state ^ state >> 13) * multiplier & mask
    return int(((state ^ state >> 15) & 0x7FFFFFFF) % partitions)


def record_number(headers: Json) -> int:
    """Each input record has one header, which holds its number."""
    return int(headers[0][1])


def rounds_of(scenario: Json) -> list[list[Json]]:
    """All that a round brings is processed and committed before the next begins."""
    running = set(range(scenario.get("instances", 1)))
    rounds: list[list[Json]] = [[]]
    for step in scenario["steps"]:
        if back := step.get("start") or step.get("resume"):
            running.add(back["instance"])
        elif fault := step.get("crash") or step.get("stop") or step.get("pause"):
            running.discard(fault["instance"])
        elif "advance_stream_time" in step:
            require(running, "nobody is there to advance stream time")
        elif "compact" in step:
            require(not any("produce" in s for s in rounds[-1]), "unread input may be compacted")
        rounds[-1].append(step)
        if running and step.get("settle", True):
            rounds.append([])
    require(not rounds.pop(), "the scenario does not settle at its end")
    return rounds


class Feed:
    def __init__(
        self, rounds: list[list[Json]], partitions: int, table_topics: set[str], layout: Layout
    ) -> None:
        self.rounds = rounds
        self.partitions = partitions
        self.table_topics = table_topics
        self.layout = layout
        # Whether the node that asks may have less stream time than its records and advances give.
        self.trails = False
        self.topics: dict[str, list[Record]] = {}
        # The round and the time of each advance of stream time.
        self.advances: list[tuple[int, int]] = []
        self._backlogs = 0
        # The largest timestamp so far in each input partition.
        self._ceilings: dict[tuple[str, int], int] = {}
        for number, steps in enumerate(rounds):
            batches = [step["produce"] for step in steps if "produce" in step]
            times = [s["advance_stream_time"]["to"] for s in steps if "advance_stream_time" in s]
            require(not (batches and times), "an advance races with input")
            self.advances += [(number, time) for time in times]
            self._add_round(batches, number)

    def _add_round(self, batches: list[list[Json]], number: int) -> None:
        latest: dict[tuple[str, int], int] = {}
        for batch in batches:
            self._backlogs += 1
            for record in batch:
                topic, key, ts = record["topic"], record["key"], record["ts"]
                records = self.topics.setdefault(topic, [])
                place = record["partition"] if key is None else partition_for(key, self.partitions)
                path = (topic, place)
                latest[path] = max(ts, latest.get(path, 0))
                self._ceilings[path] = max(ts, self._ceilings.get(path, 0))
                arrival = Arrival(
                    number,
                    number,
                    path,
                    len(records),
                    backlog=self._backlogs,
                    earliest=ts,
                    latest=latest[path],
                    ceiling=self._ceilings[path],
                    is_table_input=topic in self.table_topics,
                )
                headers = frozenset([record_number(record["headers"])])
                records.append(Record(key, record["value"], ts, headers, place, arrival))

    def before(self, round_number: int) -> "Feed":
        return Feed(self.rounds[:round_number], self.partitions, self.table_topics, self.layout)

    def races_in_cycle(self, record: Record) -> bool:
        """Whether a record loses its turn at a repartition.

        A table that it looks up again is as of its time, unless the task was past that before.
        """
        if not self.layout.has_cycle or not self.layout.only_looks_up:
            return self.layout.has_cycle
        backlog = record.arrival.backlog
        earlier = [r.ts for rs in self.topics.values() for r in rs if r.arrival.backlog < backlog]
        return record.ts < max([self.advanced_before(record.arrival.first_round), *earlier])

    def trailing(self) -> "Feed":
        feed = copy(self)
        feed.trails = True
        return feed

    def certain_advances(self) -> list[tuple[int, int]]:
        """Those that are sure to reach the node. After the last, nothing is held any more."""
        return self.advances[-1:] if self.trails else self.advances

    def is_flushed(self, topics: set[str], delay: int) -> bool:
        """Whether stream time was advanced `delay` past those topics' records, after the last."""
        records = [record for topic in topics for record in self.topics.get(topic, [])]
        return not records or any(
            all(r.arrival.last_round < number and r.ts + delay <= time for r in records)
            for number, time in self.advances
        )

    def held(self, since: Arrival) -> Arrival:
        """A result that is held back may come at any moment up to the last advance."""
        return since._replace(last_round=len(self.rounds), path=None, latest=inf, overtaken=True)

    def advanced_before(self, round_number: int) -> int:
        """The last advance does not count: what it releases goes ahead of it."""
        return max((t for number, t in self.advances[:-1] if number < round_number), default=0)


class StreamTime:
    """What a node's stream time can be once it has seen one of its records."""

    def __init__(self, records: list[Record], feed: Feed) -> None:
        self.records = records
        self.feed = feed
        # By partition and backlog, latest first, so that a search can stop early.
        self._groups: dict[tuple[int | None, int], list[Record]] = {}
        for record in sorted(records, key=lambda record: -record.ts):
            self._groups.setdefault((record.partition, record.arrival.backlog), []).append(record)

    def least(self, record: Record) -> int:
        if self.feed.trails:
            return record.ts
        least = max(record.ts, self.feed.advanced_before(record.arrival.first_round))
        for other in self.records:
            counts = other.ts > least and other.key is not None and may_share_task(record, other)
            if counts and other.arrival.precedes(record.arrival):
                least = other.ts
        return least

    def most(self, record: Record) -> int:
        arrival = record.arrival
        # Behind a repartition, a result that is held upstream stops even an advance.
        meets = arrival.last_round if arrival.overtaken else arrival.first_round
        most = max(record.ts, self.feed.advanced_before(meets))
        for group in self._groups.values():
            if not may_share_task(record, group[0]):
                continue
            in_full = arrival.overtaken or group[0].arrival.backlog < arrival.backlog
            ceiling = inf if in_full else arrival.ceiling
            for other in group:
                if other.ts <= most:
                    break
                # A result can have an earlier backlog's timestamp, and so a turn before its time.
                time = other.ts if other.arrival.earliest <= ceiling else int(ceiling)
                if time > most and not arrival.precedes(other.arrival):
                    most = time
        return most

    def worst_cases(self) -> Iterator[tuple[int, int]]:
        """The timestamp of each record that has a key, and the most stream time that it meets."""
        return ((r.ts, self.most(r)) for r in self.records if r.key is not None)

    def grace_needed(self) -> int:
        """The least grace with which all are on time in every schedule."""
        return max((most - ts for ts, most in self.worst_cases()), default=0)


def may_share_task(a: Record, b: Record) -> bool:
    return a.partition == b.partition or a.partition is None or b.partition is None
