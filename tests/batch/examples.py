"""Writes small cases briefly, for the tests."""

from evaluator import Evaluator, evaluator_of
from relations import Json, Node, Relation

# A topic, a key, a value and a timestamp.
Input = tuple[str, Json, Json, int]
# A record, a backlog, or a time to advance to.
Round = Input | list[Input] | int


def source(op: str, topic: str, **fields: Json) -> Node:
    return {"op": op, "topic": topic, "id": topic, **fields}


def evaluator_for(nodes: list[Node], *rounds: Round, partitions: int = 1) -> Evaluator:
    topology: list[Node] = []
    for index, node in enumerate(nodes):
        reads = {} if "topic" in node else {"from": topology[-1]["id"]}
        topology.append({"id": f"n{index}", **reads, **node})
    steps: list[Json] = []
    number = 0
    for item in (*rounds, 1_000_000):
        if isinstance(item, int):
            steps.append({"advance_stream_time": {"to": item}})
            continue
        steps.append({"produce": []})
        for topic, key, value, ts in item if isinstance(item, list) else [item]:
            record = {"topic": topic, "key": key, "value": value, "ts": ts, "partition": 0}
            steps[-1]["produce"].append({**record, "headers": [["record", str(number)]]})
            number += 1
    topics = {node["topic"]: {"partitions": partitions} for node in nodes if "topic" in node}
    return evaluator_of({"topology": topology, "topics": topics, "steps": steps})


def result_of(nodes: list[Node], *rounds: Round, partitions: int = 1) -> Relation:
    """The last node's result."""
    evaluator = evaluator_for(nodes, *rounds, partitions=partitions)
    return evaluator.result(list(evaluator.nodes)[-1])
