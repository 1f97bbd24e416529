"""Makes up one operator for a given stream or table."""

from random import Random

from aggregations import grouped, hopping_grace_needed
from feed import Feed, StreamTime
from relations import Json, Node, Relation, Stream, Table
from streams import partitioned_by_key


def values_of(relation: Relation) -> list[Json]:
    if isinstance(relation, Stream):
        return [record.value for record in relation.records]
    return [row.value for row in relation.rows.values()] if isinstance(relation, Table) else []


class RandomNodes:
    def __init__(self, random: Random, feed: Feed, late_share: float) -> None:
        self.random = random
        # How many windows get too little grace on purpose.
        self.late_share = late_share
        self.feed = feed

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def number(self, source: Relation) -> str:
        """A pointer that leads to a number in at least one of the source's values."""
        value = self.random.choice(values_of(source) or [0])
        pointer = "$value"
        while isinstance(value, list) and value:
            index = self.random.randrange(min(len(value), 2))
            pointer, value = f"{pointer}/{index}", value[index]
        return pointer

    def key(self, source: Relation) -> Json:
        if self.chance(0.25):
            return self.random.choice(("$key", "0"))
        return {"mod": [self.number(source), self.random.choice((2, 3, 4))]}

    def value(self, source: Relation) -> Json:
        number = self.number(source)
        return self.random.choice((number, {"add": [number, 1]}, {"mod": [number, 2]}))

    def filter(self, source: Relation) -> Node:
        if self.chance(0.15):
            return {"op": "filter", "where": {"ne": ["$key", self.random.choice("01")]}}
        remainder = {"mod": [self.number(source), self.random.choice((2, 3))]}
        return {"op": "filter", "where": {"ne": [remainder, self.random.randrange(2)]}}

    def map_values(self, source: Relation) -> Node:
        return {"op": "map_values", "value": self.value(source)}

    def stateless(self, stream: Stream) -> Node:
        match self.random.randrange(8):
            case 0 | 1:
                return self.filter(stream)
            case 2:
                return self.map_values(stream)
            case 3 | 4:
                return {"op": "select_key", "key": self.key(stream)}
            case 5:
                return {"op": "map", "key": self.key(stream), "value": self.value(stream)}
            case 6:
                return {"op": "flat_map_values", "values": self.random.choice(("$value", [1, 2]))}
        return {"op": "repartition"}

    def grace(self, needed: int) -> int:
        """Mostly just enough, so that some record is on time by no margin at all."""
        return needed + self.random.choice((0, 0, 0, 0, 1, 3))

    def aggregate(self, stream: Stream) -> Node:
        functions = ("count", "count", "sum", "sum", "list", "list", "list", "min", "max", "last")
        node: Node = {"op": "aggregate", "fn": self.random.choice(functions)}
        if node["fn"] != "count" and (number := self.number(stream)) != "$value":
            node["of"] = number
        if node["fn"] in ("min", "max", "last") and self.chance(0.5):
            # Even numbers become null, so that some windows' aggregates are.
            node["of"] = {"add": [number, {"mod": [0, {"mod": [number, 2]}]}]}
        if self.chance(0.7 if stream.windows else 0.2):
            node["by"] = self.key(stream)
        return node

    def windowed_aggregate(self, stream: Stream) -> Node:
        node = self.aggregate(stream)
        kind = self.random.choice(("tumbling", "hopping", *2 * ("sliding", "session")))
        size = self.random.choice((1, 2, 3, 3, 5, 8))
        window: Json = {"type": kind, "gap" if kind == "session" else "size": size}
        if kind == "hopping":
            window["advance"] = self.random.randint(1, size)
        if kind == "sliding" and self.chance(0.08):
            window["size"] = 0
        time = StreamTime(grouped(node, stream, self.feed).records, self.feed)
        aligned = kind in ("tumbling", "hopping")
        needed = hopping_grace_needed(window, time) if aligned else time.grace_needed()
        with_late_records = kind != "session" and self.chance(self.late_share)
        window["grace"] = (
            self.random.randint(0, needed) if with_late_records else self.grace(needed)
        )
        if self.chance(0.1):
            window["retention"] = 2 * size + window["grace"] + self.random.choice((1, 100_000))
        if self.chance(0.25):
            node["emit"] = "on_close"
        return {**node, "window": window}

    def regroup(self, table: Table) -> Node:
        function = self.random.choice(("count", "sum", "sum", "list"))
        node = {"op": "aggregate", "fn": function, "by": self.key(table)}
        return {**node, "of": self.number(table)} if function == "sum" else node

    def suppress(self, table: Table) -> Node:
        if table.closes and self.chance(0.7):
            return {"op": "suppress", "until": "window_closes"}
        wait = self.random.choice((0, 1, 2, 5, 20))
        node: Node = {"op": "suppress", "until": "time_limit", "wait": wait}
        return {**node, "max_records": self.random.randint(1, 2)} if self.chance(0.2) else node

    def join(self, left: Relation, right: Relation) -> Node:
        node: Node = {"op": "join", "type": self.random.choice(("inner", "left"))}
        by_key = True
        if isinstance(left, Stream) and isinstance(right, Stream):
            node["window"] = self.join_window(left, right)
        elif isinstance(left, Stream) and isinstance(right, Table):
            if right.is_global and self.chance(0.6):
                node["on"] = self.key(left)
            if right.history is not None and self.chance(0.6):
                node["grace"] = self.random.randint(0, min(right.history, 6))
            return node
        elif not right.windows and (left.windows or self.chance(0.45)):
            node["on"] = self.key(left)
            by_key = False
        return {**node, "type": "outer"} if by_key and self.chance(0.33) else node

    def join_window(self, left: Stream, right: Stream) -> Json:
        before, after = (self.random.choice((0, 0, 1, 2, 3, 6)) for _ in range(2))
        if self.chance(0.2):
            shift = self.random.randint(1, 3)
            before, after = self.random.choice(((-shift, after + shift), (before + shift, -shift)))
        records = [r for side in (left, right) for r in partitioned_by_key(side, self.feed).records]
        grace = self.grace(StreamTime(records, self.feed).grace_needed())
        return {"before": before, "after": after, "grace": grace}
