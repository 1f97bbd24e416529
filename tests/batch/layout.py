"""Where a topology has repartitions, and which of its nodes run in one task."""

from functools import cached_property

from relations import Node

STATELESS = ("filter", "map", "map_values", "flat_map_values", "select_key", "repartition")


def inputs_of(node: Node) -> list[str]:
    return [node[field] for field in ("from", "with") if field in node]


def holds_results(node: Node) -> bool:
    if node["op"] == "join":
        return "grace" in node or ("window" in node and node.get("type", "inner") != "inner")
    return node["op"] == "suppress" or node.get("emit") == "on_close"


class Layout:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = {node["id"]: node for node in nodes}
        # The node that writes each, and the one that reads it. A foreign-key join counts as one.
        self.repartitions: list[tuple[str, str]] = []
        self.behind_repartition: set[str] = set()
        self._rekeyed: set[str] = set()
        # Each node's sub-topology, named after one of its nodes.
        self._part: dict[str, str] = {}
        self._has_foreign_key_join = False
        for node in nodes:
            self._add(node)

    def _add(self, node: Node) -> None:
        name = node["id"]
        self._part[name] = name
        inputs = inputs_of(node)
        if "with" in node and self._nodes[node["with"]]["op"] == "global_table":
            inputs, crossing = inputs[:1], []
        elif "on" in node:
            self._has_foreign_key_join = True
            crossing = inputs[1:]
        elif node["op"] == "repartition" or "by" in node:
            crossing = inputs
        else:
            needs_keys = node["op"] in ("aggregate", "to_table", "join")
            crossing = [read for read in inputs if needs_keys and read in self._rekeyed]

        local = [read for read in inputs if read not in crossing]
        self.repartitions += [(read, name) for read in crossing]
        joined = {self._part[read] for read in local}
        self._part = {n: name if part in joined else part for n, part in self._part.items()}
        if node["op"] in ("select_key", "map") or self._rekeyed.intersection(local):
            self._rekeyed.add(name)
        if crossing or self.behind_repartition.intersection(local):
            self.behind_repartition.add(name)

    @cached_property
    def has_cycle(self) -> bool:
        """Whether a task feeds a repartition that it reads, as a foreign-key join's does."""
        edges = {(self._part[writer], self._part[reader]) for writer, reader in self.repartitions}
        for _ in self.repartitions:
            edges |= {(a, d) for a, b in edges for c, d in edges if b == c}
        return self._has_foreign_key_join or any(a == b for a, b in edges)

    @cached_property
    def only_looks_up(self) -> bool:
        """Whether all that meets in a task is one stream and the source tables that it looks up."""

        def is_plain_stream(node: Node) -> bool:
            if "from" not in node:
                return bool(node["op"] == "stream")
            table = self._nodes[node["with"]]["op"] if "with" in node else None
            looks_up = node["op"] == "join" and table == "table" and "grace" not in node
            source = self._nodes[node["from"]]
            return (looks_up or node["op"] in STATELESS) and is_plain_stream(source)

        nodes = self._nodes.values()
        return (
            sum(node["op"] == "stream" for node in nodes) == 1
            and all(is_plain_stream(node) for node in nodes if "with" in node)
            and all(self._nodes[node["from"]]["op"] != "table" for node in nodes if "from" in node)
        )

    @cached_property
    def holds_stream_time_back(self) -> bool:
        """Whether stream time may trail the records and advances behind a repartition."""
        writers = {self._part[writer] for writer, _ in self.repartitions}
        holders = {self._part[name] for name, node in self._nodes.items() if holds_results(node)}
        return self.has_cycle or bool(writers & holders)
