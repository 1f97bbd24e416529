"""Computes what docs/definitions.md says an inline topology finally gives.

It sees all of the input at once, and has no stores, caches or buffers. It must share no logic with
the engine or the conformance model. Every node needs an `id`, and a `from` unless it is a source.
"""

from dataclasses import replace

import aggregations
import joins
import streams
import tables
from feed import CLOSING_TIME, Feed, rounds_of
from layout import Layout, inputs_of
from relations import Json, Node, Relation, Stream, Table, Undefined, Updates, require

EXPRESSION_FIELDS = ("where", "value", "values", "key", "on", "fn")


class Evaluator:
    def __init__(self, feed: Feed, nodes: dict[str, Node], layout: Layout) -> None:
        self.feed = feed
        self.layout = layout
        self.nodes = nodes
        self._results: dict[str, Relation] = {}
        self._earlier: dict[int, Evaluator] = {}

    def result(self, name: str) -> Relation:
        if name not in self._results:
            self._results[name] = self.evaluate(self.nodes[name])
        return self._results[name]

    def outputs(self) -> dict[str, Relation]:
        """By output topic. Raises Undefined if the definitions do not fix them."""
        sinks = [node for node in self.nodes.values() if node["op"] == "to"]
        require(sinks, "there is no output")
        return {node["topic"]: self.result(node["id"]) for node in sinks}

    def has_late_records(self) -> bool:
        results = map(self.result, self.nodes)
        return any(isinstance(result, Table) and result.has_late_records for result in results)

    def add(self, node: Node, result: Relation) -> None:
        self.nodes[node["id"]] = node
        self._results[node["id"]] = result

    def evaluate(self, node: Node) -> Relation:
        if "from" not in node:
            return self._source(node)
        source = self.result(node["from"])
        if source.opaque:
            require(not any(f in node for f in EXPRESSION_FIELDS), "a list has no defined order")
        if isinstance(source, Stream):
            return self._on_stream(node, source)
        if isinstance(source, Table) and not source.is_global:
            return self._on_table(node, source)
        if isinstance(source, Updates) and node["op"] in ("to", "to_table"):
            return source if node["op"] == "to" else tables.to_table(source)
        raise Undefined("only the last update of each key is defined")

    def _trails(self, name: str) -> bool:
        return name in self.layout.behind_repartition and self.layout.holds_stream_time_back

    def _source(self, node: Node) -> Relation:
        records = self.feed.topics.get(node["topic"], [])
        if node["op"] == "stream":
            return Stream(records=records)
        if node["op"] == "table":
            return tables.source_table(records, node.get("history"))
        # No task reads a global table, so its timestamps give it no place among a task's inputs.
        unranked = [r._replace(arrival=r.arrival._replace(racing=True)) for r in records]
        return replace(tables.table_of(unranked), is_global=True)

    def _on_stream(self, node: Node, stream: Stream) -> Relation:
        other = self.result(node["with"]) if "with" in node else None
        feed = self.feed.trailing() if self._trails(node["id"]) else self.feed
        match node["op"], other:
            case "filter", _:
                return streams.filter_stream(node, stream)
            case "map_values", _:
                return streams.map_values(node["value"], stream)
            case "flat_map_values", _:
                return streams.flat_map_values(node, stream)
            case (("select_key" | "map"), _):
                return streams.map_stream(node["key"], node.get("value", "$value"), stream)
            case "repartition", _:
                keyed = all(record.key is not None for record in stream.records)
                require(keyed, "whether a null key is dropped depends on the nodes that follow")
                return streams.repartition(stream, feed)
            case "to_table", _:
                return tables.to_table(streams.partitioned_by_key(stream, feed, into_table=True))
            case "aggregate", _:
                return aggregations.aggregate(node, stream, feed)
            case "to", _:
                return stream
            case "merge", _ if node["with"] == node["from"]:
                return stream
            case "merge", Stream() as right:
                return streams.merge(stream, right)
            case "join", Stream() as right if "window" in node:
                return joins.join_streams(node, stream, right, feed)
            case "join", Table() as table if "window" not in node:
                return joins.join_stream_with_table(
                    node, stream, table, lambda n: self._table_before(node["with"], n), feed
                )
        raise Undefined(f"a stream has no such {node['op']}")

    def _on_table(self, node: Node, table: Table) -> Relation:
        other = self.result(node["with"]) if "with" in node else None
        match node["op"], other:
            case (("filter" | "map_values"), _):
                return tables.view(node, table)
            case "suppress", _:
                return tables.suppress(node, table)
            case "aggregate", _ if "by" in node and "window" not in node:
                return tables.regroup(node, table)
            case "to_stream", _:
                return tables.to_stream(table, self.feed)
            case "join", Table(is_global=False) as right:
                join = joins.join_by_foreign_key if "on" in node else joins.join_tables
                return join(node, table, right)
        raise Undefined(f"a table has no such {node['op']}")

    def upstream(self, name: str) -> list[Node]:
        """That node and all that it reads, at any distance."""
        node = self.nodes[name]
        return [node, *(found for read in inputs_of(node) for found in self.upstream(read))]

    def _table_before(self, name: str, round_number: int) -> Table:
        """A table at rest is the result of the input so far."""
        upstream = self.upstream(name)
        topics = {node["topic"] for node in upstream if "topic" in node}
        for topic in topics:
            rounds = [record.arrival.first_round for record in self.feed.topics.get(topic, [])]
            require(round_number not in rounds, "a record races with its row")
        require(not any("window" in n or "grace" in n for n in upstream), "a row may be held")
        if round_number not in self._earlier:
            feed = self.feed.before(round_number)
            self._earlier[round_number] = Evaluator(feed, self.nodes, self.layout)
        earlier = self._earlier[round_number]
        table = earlier.result(name)
        assert isinstance(table, Table)
        if table.delay:
            released = not self._trails(name) and earlier.feed.is_flushed(topics, table.delay)
            require(released, "a row is held")
        return table


def feed_of(scenario: Json, layout: Layout) -> Feed:
    partitions = max((t["partitions"] for t in scenario.get("topics", {}).values()), default=1)
    table_topics = {node["topic"] for node in scenario["topology"] if node["op"] == "table"}
    feed = Feed(rounds_of(scenario), partitions, table_topics, layout)
    closed = feed.advances and feed.is_flushed(set(feed.topics), CLOSING_TIME)
    require(closed, "stream time is not advanced at the end")
    return feed


def evaluator_of(scenario: Json) -> Evaluator:
    nodes = scenario["topology"]
    layout = Layout(nodes)
    return Evaluator(feed_of(scenario, layout), {node["id"]: node for node in nodes}, layout)
