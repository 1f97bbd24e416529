"""Makes a random case in which backlogs cross repartitions, and no record is late.

Each window and join has only the grace that the disorder within an input partition needs, so a
task that runs ahead of another makes Weir drop records unless stream time waits.
"""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from backlog_steps import backlog_steps
from generator import Topology, random_cluster, random_source, without_unused
from layout import Layout
from relations import Json, Node, Stream, Table, Undefined, require

# The first source's kind, and the stages that follow it. Most stages have one repartition.
PLANS = (
    *4 * [("stream", "window")],
    *4 * [("stream", "final_window", "window")],
    *2 * [("stream", "final_window", "final_window", "window")],
    *3 * [("stream", "stream_join")],
    *3 * [("stream", "stream_join", "window")],
    ("stream", "stream_join", "stream_join"),
    ("stream", "final_window", "stream_join"),
    ("stream", "final_window", "stream_join", "window"),
    ("stream", "self_join"),
    ("stream", "self_join", "window"),
    *2 * [("stream", "repartition", "window")],
    ("stream", "repartition", "repartition", "window"),
    ("stream", "repartition", "stream_join"),
    *2 * [("stream", "merge", "window")],
    *3 * [("stream", "lookup")],
    ("stream", "repartition", "lookup"),
    *2 * [("stream", "lookup", "window")],
    *2 * [("stream", "versioned_lookup", "window")],
    *2 * [("stream", "repeated_lookup")],
    ("stream", "repeated_lookup", "window"),
    ("stream", "window", "regroup"),
    ("stream", "window", "foreign_key_join"),
    ("table", "regroup"),
    ("table", "foreign_key_join", "regroup"),
)
# The kind of source that a stage reads besides.
OTHER_INPUTS = {
    "stream_join": ("stream",),
    "merge": ("stream",),
    "lookup": ("stream", "stream", "stream", "table"),
    "versioned_lookup": ("versioned",),
    "repeated_lookup": ("table", "table", "table", "versioned"),
    "foreign_key_join": ("table",),
}
MOST_REPARTITIONS = 3
TRIES_FOR_A_STAGE = 4


class Stages(Topology):
    """Each stage takes the name of the node that it reads, and returns that of its last."""

    late_share = 0
    most_results = 500

    def __init__(self, random: Random, scenario: Json) -> None:
        super().__init__(random, scenario)
        self.sources = list(self.nodes)

    def stream(self, name: str) -> Stream:
        result = self.evaluator.result(name)
        if not isinstance(result, Stream):
            raise Undefined("only the last update of each key is defined")
        return result

    def table(self, name: str) -> Table:
        result = self.evaluator.result(name)
        assert isinstance(result, Table)
        return result

    def rekey(self, name: str) -> str:
        if self.make.chance(0.15):
            # A task whose records are filtered out must still let stream time move on.
            name = self.add(self.make.filter(self.stream(name)), name)
        return self.add({"op": "select_key", "key": self.make.key(self.stream(name))}, name)

    def repartition(self, name: str) -> str:
        stream = self.stream(name)
        # A null key may not reach a repartition.
        name = self.add({"op": "filter", "where": {"ne": ["$value", None]}}, name)
        name = self.add({"op": "select_key", "key": self.make.key(stream)}, name)
        return self.add({"op": "repartition"}, name)

    def merge(self, name: str, other: str) -> str:
        other = self.repartition(other) if self.make.chance(0.3) else other
        return self.add({"op": "merge", "with": other}, name)

    def window(self, name: str) -> str:
        name = self.rekey(name)
        name = self.add(self.make.windowed_aggregate(self.stream(name)), name)
        if self.make.chance(0.2):
            return self.add(self.make.suppress(self.table(name)), name)
        return name

    def final_window(self, name: str) -> str:
        name = self.rekey(name) if self.make.chance(0.7) or self.stream(name).windows else name
        name = self.add(self.make.windowed_aggregate(self.stream(name)), name)
        if not self.table(name).sent_once:
            name = self.add({"op": "suppress", "until": "window_closes"}, name)
        name = self.add({"op": "to_stream"}, name)
        require(not self.stream(name).opaque, "the next stage needs the values")
        return name

    def join(self, left: str, right: str) -> str:
        sides = (self.evaluator.result(side) for side in (left, right))
        return self.add({**self.make.join(*sides), "with": right}, left)

    def stream_join(self, name: str, other: str) -> str:
        left, right = self.random.choice(((True, False), (False, True), (True, True)))
        name = self.rekey(name) if left or self.stream(name).windows else name
        other = self.rekey(other) if right else other
        return self.join(*self.random.sample((name, other), 2))

    def self_join(self, name: str) -> str:
        return self.stream_join(name, name)

    def lookup(self, name: str, other: str) -> str:
        is_source_table = isinstance(self.evaluator.result(other), Table)
        if not is_source_table:
            other = self.rekey(other)
            total = {"op": "aggregate", "fn": self.random.choice(("count", "sum"))}
            other = self.add(total if self.make.chance(0.25) else {"op": "to_table"}, other)
        name = self.rekey(name) if is_source_table or self.make.chance(0.5) else name
        return self.join(name, other)

    versioned_lookup = lookup

    def repeated_lookup(self, name: str, table: str) -> str:
        """The table's task reads the repartitions that it writes."""
        for _ in range(self.random.choice((1, 1, 2))):
            name = self.rekey(self.join(name, table))
        return self.join(name, table)

    def regroup(self, name: str) -> str:
        return self.add(self.make.regroup(self.table(name)), name)

    def foreign_key_join(self, name: str, other: str) -> str:
        kind = self.random.choice(("inner", "left"))
        join = {"op": "join", "type": kind, "on": self.make.key(self.table(name)), "with": other}
        return self.add(join, name)

    def add_stage(self, stage: str, name: str) -> str:
        other = [self.sources.pop(1)] if stage in OTHER_INPUTS else []
        add: Callable[..., str] = getattr(self, stage)
        for _ in range(TRIES_FOR_A_STAGE):
            with suppress(Undefined):
                return add(name, *other)
        raise Undefined(f"this input allows no {stage}")


def sources_of(random: Random, first: str, stages: list[str]) -> list[Node]:
    kinds = [first, *(random.choice(OTHER_INPUTS[s]) for s in stages if s in OTHER_INPUTS)]
    return [random_source(random, kind, f"in{index}") for index, kind in enumerate(kinds)]


def random_backlog_case(random: Random) -> Json:
    first, *stages = random.choice(PLANS)
    sources = sources_of(random, first, stages)
    partitions = random.randint(2, 4)
    scenario = random_cluster(random, sources, partitions)
    if (buffer := random.choice((None, None, None, 0, 300, 2000))) is not None:
        scenario["config"]["input.buffer.max.bytes"] = buffer
    for_lookups = any("lookup" in stage for stage in stages)
    scenario.update(backlog_steps(random, sources, partitions, for_lookups))

    topology = Stages(random, scenario)
    tip = sources[0]["id"]
    for stage in stages:
        tip = topology.add_stage(stage, tip)
    topology.add_sinks(tip)
    require(not topology.evaluator.has_late_records(), "a write is older than its history")
    case = without_unused({**scenario, "topology": list(topology.nodes.values())})
    require(len(Layout(case["topology"]).repartitions) <= MOST_REPARTITIONS, "too long")
    return case
