"""Makes a random case whose result the definitions fix.

The input comes first. The topology then grows a node at a time, and keeps each node that the
evaluator can give a result for. Weir has no say in it.
"""

from contextlib import suppress
from random import Random

from evaluator import evaluator_of
from layout import inputs_of
from random_nodes import RandomNodes, values_of
from random_steps import random_steps
from relations import Json, Node, Relation, Stream, Table, Undefined, require

SIZES = ("statestore.scan.page.rows", "step.max.records", "statestore.buffer.max.entries")
SOURCES = (
    *3 * [("stream",)],
    *3 * [("stream", "stream")],
    *2 * [("table",)],
    *2 * [("table", "table")],
    *3 * [("stream", "table")],
    ("versioned",),
    *3 * [("stream", "versioned")],
    ("stream", "global_table"),
    ("stream", "stream", "table"),
    ("stream", "table", "table"),
)


def random_source(random: Random, kind: str, topic: str) -> Node:
    op = "table" if kind == "versioned" else kind
    node: Node = {"op": op, "topic": topic, "id": topic}
    if op != "stream" and random.random() < 0.5:
        node["store"] = f"{topic}-store"
    if kind == "versioned" or (op == "table" and random.random() < 0.3):
        node["history"] = random.choice((0, 1, 3, 6, 10, 200, 200))
    return node


class Topology:
    late_share = 0.3
    # Keeps joins of joins quick to run and to read.
    most_results = 100

    def __init__(self, random: Random, scenario: Json) -> None:
        self.random = random
        self.evaluator = evaluator_of(scenario)
        self.nodes = self.evaluator.nodes
        self.make = RandomNodes(random, self.evaluator.feed, self.late_share)

    def add(self, node: Node, source: str) -> str:
        name = f"n{len(self.nodes)}"
        node = {**node, "from": source, "id": name}
        if self.may_have_store(node) and self.make.chance(0.4):
            node["store"] = f"{name}-store"
        result = self.evaluator.evaluate(node)
        size = len(values_of(result))
        require(size <= self.most_results, "too many results")
        if not size and node["op"] not in ("to", "to_stream"):
            require(self.make.chance(0.25), "most nodes should have results")
        self.evaluator.add(node, result)
        return name

    def may_have_store(self, node: Node) -> bool:
        if isinstance(self.evaluator.result(node["from"]), Table):
            return bool(node["op"] != "to_stream")
        return node["op"] in ("aggregate", "to_table") or "window" in node or "grace" in node

    def leaves(self) -> list[str]:
        read = {name for node in self.nodes.values() for name in inputs_of(node)}
        return [name for name in self.nodes if name not in read]

    def extend(self, name: str) -> str:
        """Adds an operator with one input."""
        source, make = self.evaluator.result(name), self.make
        if isinstance(source, Stream):
            choice = self.random.random()
            if choice < 0.3:
                return self.add(make.stateless(source), name)
            if choice < 0.4:
                return self.add({"op": "to_table"}, name)
            aggregate = make.aggregate if choice < 0.53 else make.windowed_aggregate
            return self.add(aggregate(source), name)
        if not isinstance(source, Table):
            return self.add({"op": "to_table"}, name)
        if source.empty_group is not None and make.chance(0.7):
            return self.add({"op": "filter", "where": {"ne": ["$value", source.empty_group]}}, name)
        if source.history is not None and make.chance(0.2):
            view = self.random.choice((make.filter, make.map_values))(source)
            return self.add({**view, "store": f"plain-{len(self.nodes)}"}, name)
        if make.chance(0.4 if source.sent_once else 0.08):
            return self.add({"op": "to_stream"}, name)
        operators = (make.filter, make.map_values, *2 * (make.suppress, make.regroup))
        return self.add(self.random.choice(operators)(source), name)

    def combine(self, name: str) -> str:
        """Joins a node with another input, or with itself or one that it shares an input with."""

        def joinable(other: str) -> bool:
            kinds = Stream | Table if isinstance(left, Stream) else Table
            return isinstance(self.evaluator.result(other), kinds)

        left = self.evaluator.result(name)
        unread = [leaf for leaf in self.leaves() if leaf != name and joinable(leaf)]
        candidates = (
            unread if unread and self.make.chance(0.85) else [*filter(joinable, self.nodes)]
        )
        require(candidates, "there is nothing to join")
        other = self.random.choice(candidates)
        with suppress(Undefined):
            while self.make.chance(0.35):
                other = self.extend(other)
        if type(self.evaluator.result(other)) is type(left) and self.make.chance(0.5):
            name, other = other, name
        sides: list[Relation] = [self.evaluator.result(side) for side in (name, other)]
        if all(isinstance(side, Stream) for side in sides) and self.make.chance(0.12):
            return self.add({"op": "merge", "with": other}, name)
        return self.add({**self.make.join(*sides), "with": other}, name)

    def grow(self) -> None:
        tip = next(iter(self.nodes))
        wanted = self.random.choice((1, 2, 2, 3, 3, 4, 5))
        for _ in range(4 * wanted):
            joins = self.make.chance(0.6 if len(self.leaves()) > 1 else 0.25)
            with suppress(Undefined):
                tip = self.combine(tip) if joins else self.extend(tip)
                wanted -= 1
            if not wanted:
                break
        self.add_sinks(tip)

    def add_sinks(self, tip: str) -> None:
        # A second reader of a node shows a wrong result that the nodes behind it would hide.
        used = [node["id"] for node in self.evaluator.upstream(tip) if "from" in node]
        inner = [name for name in dict.fromkeys(used[1:]) if self.make.chance(0.15)]
        for name in [tip, *inner]:
            if isinstance(self.evaluator.result(name), Table):
                name = self.add({"op": "to_stream"}, name)
            self.add({"op": "to", "topic": f"out-{name}"}, name)


def without_unused(scenario: Json) -> Json:
    """Leaves out the nodes that reach no sink, and the records that no node reads."""
    used: set[str] = set()
    nodes: list[Node] = []
    for node in reversed(scenario["topology"]):
        if node["op"] == "to" or node["id"] in used:
            used.update(inputs_of(node))
            nodes.insert(0, node)
    topics = {node["topic"] for node in nodes if "from" not in node}
    steps = []
    for step in scenario["steps"]:
        if "produce" in step:
            step = {**step, "produce": [r for r in step["produce"] if r["topic"] in topics]}
        if step.get("produce") != []:
            steps.append(step)
    settings = {name: topic for name, topic in scenario["topics"].items() if name in topics}
    return {**scenario, "topology": nodes, "topics": settings, "steps": steps}


def random_cluster(random: Random, sources: list[Node], partitions: int) -> Json:
    """A scenario that lacks its instances and its steps."""
    config: Json = {"processing.guarantee": "exactly_once_v2"}
    if (cache := random.choice((None, None, 0, 0, 1, 150, 400))) is not None:
        config["statestore.cache.max.bytes"] = cache
    seed = random.randrange(1000)
    if (size := seed % 6) in (1, 2):
        config.update(dict.fromkeys(SIZES, size))
    return {
        "format": 1,
        "topology": sources,
        "config": config,
        "topics": {source["topic"]: {"partitions": partitions} for source in sources},
        "seed": seed,
    }


def random_case(random: Random) -> Json:
    sources = [random_source(random, op, f"in{i}") for i, op in enumerate(random.choice(SOURCES))]
    partitions = random.choice((1, 1, 1, 1, 2, 3))
    instances = 2 if random.random() < (0.4 if partitions > 1 else 0.05) else 1
    scenario = random_cluster(random, sources, partitions)
    scenario.update(instances=instances, steps=random_steps(random, sources, partitions, instances))
    topology = Topology(random, scenario)
    topology.grow()
    return without_unused({**scenario, "topology": list(topology.nodes.values())})
