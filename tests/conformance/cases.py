"""A case is a scenario with the cache off, whose every step produces one record."""

import json
from random import Random

from topologies import TopologyGenerator

SOURCE_OPS = ("stream", "table", "global_table")
# Kafka Streams keeps windows in segments of at least a minute.
JUST_BEFORE_A_NEW_SEGMENT = 59_980
# The test driver of Kafka Streams runs with these, and writes no commit markers.
CONFIG = {"statestore.cache.max.bytes": 0, "processing.guarantee": "at_least_once"}
HEADERS = ([["h", "1"]], [["h", "2"], ["h", None]], [["trace", ""], ["h", "é"]])


def make_case(nodes, records):
    return {
        "format": 1,
        "topology": nodes,
        "config": CONFIG,
        "steps": [{"produce": record} for record in records],
    }


def records_of(case):
    return [step["produce"] for step in case["steps"]]


def input_topics(nodes):
    return [node["topic"] for node in nodes if node["op"] in SOURCE_OPS]


def random_case(seed):
    random = Random(seed)
    nodes = TopologyGenerator(random).generate()
    start = random.choice((0, 0, 0, 100, JUST_BEFORE_A_NEW_SEGMENT))
    return make_case(nodes, random_records(random, input_topics(nodes), start))


def random_records(random, topics, latest):
    keys = random.choice((["a"], ["a", "b"], ["a", "b", "c"], ["a", "ab", "", "é"]))
    values = random.choice(([0, 1, 2, 3], [1, 2, -3, "a", "b"], [1, "a", "b", "", [2, "a"], False]))
    records = []
    for _ in range(random.randint(4, 24)):
        latest += random.choice((0, 0, 0, 1, 1, 2, 3, 5, 10, 25))
        ts = max(0, latest - random.choice((0, 0, 0, 0, 1, 2, 5, 10, 20)))
        if random.random() < 0.3:
            # On a window's edge, or beside it.
            ts = max(0, ts - ts % 5 + random.choice((-1, 0, 0, 1)))
        record = {
            "topic": random.choice(topics),
            "key": None if random.random() < 0.07 else random.choice(keys),
            "value": None if random.random() < 0.15 else random.choice(values),
            "ts": ts,
        }
        if random.random() < 0.3:
            record["headers"] = random.choice(HEADERS)
        records.append(record)
    return records


def read_case(path):
    scenario = json.loads(path.read_text(encoding="utf-8"))
    records = []
    for step in scenario["steps"]:
        produced = step.get("produce", [])
        records += produced if isinstance(produced, list) else [produced]
    return make_case(scenario["topology"], records)


def case_text(case, comment):
    """A scenario file with one node or step a line."""

    def text(value):
        if not isinstance(value, list):
            return json.dumps(value, ensure_ascii=False)
        return "[" + ",".join(f"\n    {text(item)}" for item in value) + "\n  ]"

    fields = ({"comment": comment} | case).items()
    return "{\n" + ",\n".join(f'  "{name}": {text(value)}' for name, value in fields) + "\n}\n"
