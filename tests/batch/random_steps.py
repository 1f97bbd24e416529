"""Makes up a case's input, the way it is fed, and the restarts on the way."""

from random import Random

from feed import CLOSING_TIME
from relations import Json, Node

# Near 0, where windows are cut off; around the edge of a store's segment; and a real date.
START_TIMES = (0, 0, 0, 1, 20, 20, 59_990, 1_700_000_000_000)


def random_records(random: Random, sources: list[Node], partitions: int) -> list[Json]:
    # Keys are digits, so that a value can be a foreign key.
    keys = random.choice(("0", "01", "01", "001", "012", "012", "0123"))
    strides = random.choice(((0, 1), (0, 1, 1, 2), (0, 1, 2, 3), (0, 1, 2, 4, 7), (0, 1, 1, 15)))
    disorder = random.choice((0, 0, 1, 2, 4, 8))
    nulls = random.choice((0, 0, 0.1, 0.25))
    distinct_values = random.random() < 0.5
    time = random.choice(START_TIMES)
    records: list[Json] = []
    for _ in range(random.randint(3, 9) + 2 * len(sources)):
        source, number = random.choice(sources), len(records)
        time += random.choice(strides)
        lag = random.randint(0, disorder) if random.random() < 0.5 else 0
        if "history" in source and random.random() < 0.25:
            lag = random.randint(1, 8)
        value = random.randrange(4) + (4 * number if distinct_values else 0)
        deletes = nulls if source["op"] == "stream" else 0.1 + nulls
        record: Json = {
            "topic": source["topic"],
            "key": random.choice(keys),
            "value": None if random.random() < deletes else value,
            "ts": max(0, time - lag),
            "headers": [["record", str(number)]],
        }
        if source["op"] != "global_table" and random.random() < nulls / 3:
            record.update(key=None, partition=random.randrange(partitions))
        records.append(record)
        if source["op"] == "stream" and number < 20 and random.random() < 0.003:
            # A burst with one key and time, too long for a join to keep in one row.
            burst = range(number + 1, number + random.choice((32, 33, 40, 70)))
            records += [{**record, "value": n, "headers": [["record", str(n)]]} for n in burst]
    return records


def random_batches(random: Random, records: list[Json]) -> list[list[Json]]:
    cut = random.choice((1, 1, 0.5, 0.25, 0))
    batches: list[list[Json]] = []
    for record in records:
        if not batches or random.random() < cut:
            batches.append([])
        batches[-1].append(record)
    return batches


def unsettled(step: Json) -> Json:
    return {**step, "settle": False}


def random_restart(random: Random, instances: int, at_rest: bool) -> list[Json]:
    instance = {"instance": random.randrange(instances)}
    down = random.choice(("lost", "lost", "lost", "kept", "unsynced_lost", "stop"))
    crash = {"crash": {**instance, "disk": down}}
    steps: list[Json] = [{"stop": instance} if down == "stop" else crash]
    if at_rest and instances == 1 and random.random() < 0.15:
        # Past the life of tombstones.
        steps.append({"advance": {"by": "26h"}})
    for cleaning in ("compact", "delete_expired"):
        if at_rest and random.random() < 0.5:
            steps.append({cleaning: {}})
    return [*steps, {"start": instance}]


def random_steps(random: Random, sources: list[Node], partitions: int, instances: int) -> Json:
    records = random_records(random, sources, partitions)
    closing = {"advance_stream_time": {"to": max(r["ts"] for r in records) + CLOSING_TIME}}
    streams = {source["topic"] for source in sources if source["op"] == "stream"}
    parts = [records]
    if random.random() < 0.3:
        # Tables that are loaded first leave no doubt about what a stream finds in them.
        parts = [[r for r in records if (r["topic"] in streams) == late] for late in (False, True)]

    advances = random.choice((0, 0, 0, 0.15, 0.3))
    inputs: list[Json] = []
    for batch in (batch for part in parts for batch in random_batches(random, part)):
        inputs.append({"produce": batch})
        if random.random() < advances:
            time = max(record["ts"] for record in batch) + random.choice((0, 1, 2, 5, 12))
            inputs.append({"advance_stream_time": {"to": time}})
    inputs.append(closing)

    restarts = random.choice((0, 0, 0, 1, 1, 2))
    restart_after = {random.randrange(len(inputs)) for _ in range(restarts)}
    steps: list[Json] = []
    for index, step in enumerate(inputs):
        if index not in restart_after:
            steps.append(step)
        elif step is closing or random.random() < 0.3:
            steps += [unsettled(step), unsettled({"run": {"events": random.randint(1, 40)}})]
            steps += random_restart(random, instances, at_rest=False)
        else:
            steps += [step, *random_restart(random, instances, at_rest=True)]
    return steps
