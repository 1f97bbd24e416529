"""Reads a scenario's steps: which records each topic gets, and what is known of their order."""

from functools import cache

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
        if "start" in step:
            running.add(step["start"]["instance"])
        elif fault := step.get("crash") or step.get("stop"):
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
    def __init__(self, rounds: list[list[Json]], partitions: int, table_topics: set[str]) -> None:
        self.rounds = rounds
        self.partitions = partitions
        self.table_topics = table_topics
        self.topics: dict[str, list[Record]] = {}
        # The round and the time of each advance of stream time.
        self.advances: list[tuple[int, int]] = []
        for number, steps in enumerate(rounds):
            batches = [step["produce"] for step in steps if "produce" in step]
            times = [s["advance_stream_time"]["to"] for s in steps if "advance_stream_time" in s]
            require(not (batches and times), "an advance races with input")
            self.advances += [(number, time) for time in times]
            for batch in batches:
                self._add(batch, number, alone=len(batches) == 1)

    def _add(self, batch: list[Json], round_number: int, alone: bool) -> None:
        times = [record["ts"] for record in batch]
        in_order = alone and times == sorted(times)
        for record in batch:
            topic, key, ts = record["topic"], record["key"], record["ts"]
            records = self.topics.setdefault(topic, [])
            partition = record["partition"] if key is None else partition_for(key, self.partitions)
            priority = (ts, int(topic not in self.table_topics)) if in_order else None
            path = (topic, partition)
            arrival = Arrival(round_number, round_number, path, len(records), priority)
            headers = frozenset([record_number(record["headers"])])
            records.append(Record(key, record["value"], ts, headers, partition, arrival))

    def before(self, round_number: int) -> "Feed":
        return Feed(self.rounds[:round_number], self.partitions, self.table_topics)

    def is_flushed(self, topics: set[str], delay: int) -> bool:
        """Whether stream time was advanced `delay` past those topics' records, after the last."""
        records = [record for topic in topics for record in self.topics.get(topic, [])]
        return not records or any(
            all(r.arrival.last_round < number and r.ts + delay <= time for r in records)
            for number, time in self.advances
        )

    def held(self, since_round: int) -> Arrival:
        """A result that is held back may come at any moment up to the last advance."""
        return Arrival(since_round, len(self.rounds))

    def advanced_before(self, round_number: int) -> int:
        """The last advance does not count: what it releases goes ahead of it."""
        return max((t for number, t in self.advances[:-1] if number < round_number), default=0)

    def stream_time_bounds(self, record: Record, records: list[Record]) -> tuple[int, int]:
        """The least and the most that a node's stream time can be once it has seen `record`."""
        arrival = record.arrival
        least = max(record.ts, self.advanced_before(arrival.first_round))
        most = max(record.ts, self.advanced_before(arrival.last_round))
        for other in records:
            if other.ts <= least or not may_share_task(record, other):
                continue
            if not arrival.precedes(other.arrival):
                most = max(most, other.ts)
            if other.key is not None and other.arrival.precedes(arrival):
                least = other.ts
        return least, most

    def grace_needed(self, records: list[Record]) -> int:
        """The least grace with which all are on time in every schedule."""
        keyed = (record for record in records if record.key is not None)
        return max((self.stream_time_bounds(r, records)[1] - r.ts for r in keyed), default=0)


def may_share_task(a: Record, b: Record) -> bool:
    return a.partition == b.partition or a.partition is None or b.partition is None
