"""Makes a case that differs as small as it can be and still differ in the same way."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice

from compare import Difference
from generator import without_unused
from layout import inputs_of
from relations import Json

# Gives each case's difference, or None if it has none or its result is not defined.
Judge = Callable[[list[Json]], list[Difference | None]]

OPTIONAL_FIELDS = ("store", "history", "grace", "emit", "max_records", "type", "by", "of", "on")
CANDIDATES_AT_ONCE = 12


def without(items: list[Json], start: int, count: int = 1) -> list[Json]:
    return items[:start] + items[start + count :]


def records_of(case: Json) -> list[Json]:
    return [record for step in case["steps"] for record in step.get("produce", [])]


def fewer_nodes(case: Json) -> Iterator[Json]:
    nodes = case["topology"]
    for index, node in enumerate(nodes):
        if node["op"] == "to":
            yield {**case, "topology": without(nodes, index)}
    for node in nodes:
        if "from" in node and node["op"] not in ("to", "to_stream"):
            sink = {"op": "to", "topic": "out", "from": node["id"], "id": "sink"}
            updates = {"op": "to_stream", "from": node["id"], "id": "updates"}
            upstream = nodes[: nodes.index(node) + 1]
            upstream = [n for n in upstream if n["op"] != "to"]
            for ending in ([sink], [updates, {**sink, "from": "updates"}]):
                smaller = without_unused({**case, "topology": upstream + ending})
                if len(smaller["topology"]) < len(nodes):
                    yield smaller
    for index, node in enumerate(nodes):
        for source in inputs_of(node) if node["op"] != "to" else []:
            bypassed = [
                {**n, **{field: source for field in ("from", "with") if n.get(field) == node["id"]}}
                for n in without(nodes, index)
            ]
            yield {**case, "topology": bypassed}


def fewer_steps(case: Json) -> Iterator[Json]:
    steps = case["steps"]
    for count in (8, 4, 3, 2, 1):
        for index in range(0, len(steps) - count, count if count > 4 else 1):
            yield {**case, "steps": without(steps, index, count)}
    for index, step in enumerate(steps):
        batch = step.get("produce", [])
        changes = [
            [{**step, "produce": without(batch, start, count)}]
            for count in (64, 16, 4, 1)
            for start in range(0, len(batch), count)
        ]
        if len(batch) > 1:
            changes.append([{"produce": [record]} for record in batch])
        if "produce" in step and "settle" in step:
            changes.append([{"produce": batch}])
        for change in changes:
            yield {**case, "steps": steps[:index] + change + steps[index + 1 :]}


def plainer_cluster(case: Json) -> Iterator[Json]:
    if case["instances"] != 1:
        yield {**case, "instances": 1}
    if any(topic["partitions"] > 1 for topic in case["topics"].values()):
        single = deepcopy({**case, "topics": {}})
        for record in records_of(single):
            if "partition" in record:
                record["partition"] = 0
        yield single
    for name in sorted(case["config"].keys() - {"processing.guarantee"}):
        yield {**case, "config": {k: v for k, v in case["config"].items() if k != name}}


def plainer_nodes(case: Json) -> Iterator[Json]:
    nodes = case["topology"]
    for index, node in enumerate(nodes):
        changes = [{k: v for k, v in node.items() if k != f} for f in OPTIONAL_FIELDS if f in node]
        window = node.get("window", {})
        if window.get("grace"):
            changes += [
                {**node, "window": {**window, "grace": g}} for g in (0, window["grace"] - 1)
            ]
        if "retention" in window:
            changes.append(
                {**node, "window": {k: v for k, v in window.items() if k != "retention"}}
            )
        for change in changes:
            yield {**case, "topology": [*nodes[:index], change, *nodes[index + 1 :]]}


def earlier_times(case: Json) -> Iterator[Json]:
    earliest = min((record["ts"] for record in records_of(case)), default=0)
    for shift in (earliest, earliest - 20):
        if shift > 0:
            shifted = deepcopy(case)
            for record in records_of(shifted):
                record["ts"] -= shift
            for advance in (step.get("advance_stream_time") for step in shifted["steps"]):
                if advance:
                    advance["to"] = max(0, advance["to"] - shift)
            yield shifted


def shrink(case: Json, difference: Difference, judge: Judge) -> tuple[Json, Difference]:
    def first_that_differs(candidates: Iterator[Json]) -> tuple[Json, Difference] | None:
        while some := [without_unused(c) for c in islice(candidates, CANDIDATES_AT_ONCE)]:
            for candidate, found in zip(some, judge(some), strict=True):
                if found and found.kind == difference.kind:
                    return candidate, found
        return None

    # Any mistake in a candidate is refused too, so a refusal would not stay the same one.
    shrinking = difference.kind != "refused"
    while shrinking:
        shrinking = False
        for smaller in (fewer_nodes, plainer_cluster, fewer_steps, plainer_nodes, earlier_times):
            while found := first_that_differs(smaller(case)):
                case, difference = found
                shrinking = True
    return case, difference
