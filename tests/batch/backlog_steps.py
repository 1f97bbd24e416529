"""Makes up long backlogs on several partitions, and the faults that come while they are read."""

from random import Random

from feed import CLOSING_TIME, partition_for
from random_steps import START_TIMES, unsettled
from relations import Json, Node

# Keys are digits, so that a value can be a foreign key. Few keys leave partitions empty.
KEYS = ("0123", "012345", "01234567", "01234567", "00000012345", "01", "1111111110")
# Time passes on the wall clock too, so that commits fall in the middle of a backlog.
SLOW_WORK = {"slow_work": {"per_input": "20ms"}}


def random_records(random: Random, sources: list[Node], for_lookups: bool) -> list[Json]:
    """In order of time, but for some disorder. A lookup's result is fixed only with none."""
    keys = random.choice(KEYS)
    strides = random.choice(((0, 1, 2, 3), (1, 1, 2, 4), (0, 1, 2, 4, 7), (0, 1, 1, 1, 25)))
    disorder = 0 if for_lookups else random.choice((0, 0, 0, 1, 2, 4))
    nulls = random.choice((0, 0, 0, 0.1))
    count = random.randint(60, 150) if random.random() < 0.04 else random.randint(12, 30)
    time = random.choice(START_TIMES)
    last_times: dict[str, int] = {}
    records: list[Json] = []
    for number in range(count):
        source = random.choice(sources)
        topic = source["topic"]
        time += random.choice(strides)
        if for_lookups and last_times.get(topic) == time:
            # Ties are left only between topics, where the table goes first.
            time += 1
        last_times[topic] = time
        deletes = nulls if source["op"] == "stream" else 0.1
        value = None if random.random() < deletes else random.randrange(12)
        ts = max(0, time - random.randint(0, disorder))
        record = {"topic": topic, "key": random.choice(keys), "value": value, "ts": ts}
        records.append({**record, "headers": [["record", str(number)]]})
    return records


def random_backlogs(random: Random, records: list[Json], partitions: int) -> list[list[Json]]:
    cuts = sorted(random.sample(range(1, len(records)), random.choice((0, 0, 0, 1, 1, 2))))
    backlogs = [records[a:b] for a, b in zip([0, *cuts], [*cuts, len(records)], strict=True)]
    if random.random() < 0.5:
        # The order of writing across partitions must not matter.
        for backlog in backlogs:
            backlog.sort(key=lambda r: (r["topic"], partition_for(r["key"], partitions)))
    return backlogs


class Cluster:
    """Keeps track of which instances run, so that each fault finds one that it can hit."""

    def __init__(self, random: Random, instances: int, topics: list[str], partitions: int) -> None:
        self.random = random
        self.instances = instances
        self.topics = topics
        self.partitions = partitions
        # The verb that brings back each instance that does not run.
        self.down: dict[int, str] = {}

    def bring_back(self, instance: int) -> Json:
        return {self.down.pop(instance): {"instance": instance}}

    def some_work(self, most_events: int) -> Json:
        return {"run": {"events": self.random.randint(1, most_events)}}

    def slow_partition(self) -> Json:
        topic, partition = self.random.choice(self.topics), self.random.randrange(self.partitions)
        duration = self.random.choice(("300ms", "2s", "20s"))
        return {"slow": {"topic": topic, "partition": partition, "for": duration}}

    def fault(self) -> Json:
        instance = self.random.randrange(self.instances)
        if instance in self.down:
            return self.bring_back(instance)
        verb = self.random.choice((*3 * ["crash"], "stop", "pause", "rebalance", "slow"))
        if verb == "slow":
            return self.slow_partition()
        if verb == "rebalance":
            return {"rebalance": {}}
        self.down[instance] = "resume" if verb == "pause" else "start"
        if verb != "crash":
            return {verb: {"instance": instance}}
        disk = self.random.choice(("kept", "lost", "unsynced_lost"))
        return {"crash": {"instance": instance, "disk": disk}}

    def round(self, first: list[Json], faults: int, events: int) -> list[Json]:
        """Those steps, then faults at up to `events` turns apart. Only the last step settles."""
        steps = list(first)
        for _ in range(faults):
            steps += [self.some_work(events), self.fault()]
        for instance in list(self.down):
            # Others stay away until the rest have taken their work over.
            if len(self.down) == self.instances or self.random.random() < 0.5:
                steps.append(self.bring_back(instance))
        settled = [*map(unsettled, steps[:-1]), steps[-1]]
        return settled + [self.bring_back(i) for i in list(self.down) if self.down[i] == "resume"]


def backlog_steps(
    random: Random, sources: list[Node], partitions: int, for_lookups: bool
) -> dict[str, Json]:
    """A scenario's `instances` and `steps`."""
    records = random_records(random, sources, for_lookups)
    instances = random.randint(1, 3)
    cluster = Cluster(random, instances, [source["topic"] for source in sources], partitions)
    if before_the_start := random.random() < 0.3:
        cluster.down = dict.fromkeys(range(instances), "start")
    faults = random.choice(((0,), (0, 1), (1, 1, 2), (1, 2, 3)))
    steps: list[Json] = [unsettled(SLOW_WORK)] if random.random() < 0.3 else []
    backlogs = random_backlogs(random, records, partitions)
    for backlog in backlogs:
        first = [cluster.slow_partition()] if random.random() < 0.15 else []
        first.append({"produce": backlog})
        first += map(cluster.bring_back, list(cluster.down))
        events = 20 + 2 * len(backlog)
        reading = cluster.round(first, random.choice(faults), events)
        if backlog is not backlogs[-1] and not for_lookups and random.random() < 0.3:
            # The next backlog comes while this one is being read.
            steps += map(unsettled, [*reading, cluster.some_work(events)])
            continue
        steps += reading
        if random.random() < 0.25:
            time = max(record["ts"] for record in backlog) + random.choice((0, 0, 1, 2))
            steps.append({"advance_stream_time": {"to": time}})
    closing = {"advance_stream_time": {"to": max(r["ts"] for r in records) + CLOSING_TIME}}
    steps += cluster.round([closing], int(random.random() < 0.15), events=30)
    return {"instances": 0 if before_the_start else instances, "steps": steps}
