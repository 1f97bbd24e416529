"""Names what a case has in it, so that a run can show what it has covered."""

from evaluator import Evaluator
from layout import holds_results
from relations import Json, Node, Stream, Table

FAULTS = ("crash", "stop", "pause", "rebalance", "slow")


def join_name(node: Node, evaluator: Evaluator) -> str:
    left, right = (evaluator.result(node[side]) for side in ("from", "with"))
    if not isinstance(right, Table):
        shifted = min(node["window"]["before"], node["window"]["after"]) < 0
        return "shifted stream join" if shifted else "stream join"
    if isinstance(left, Table):
        return "foreign-key join" if "on" in node else "table join"
    if right.is_global:
        return "global join"
    if "grace" in node:
        return "stream-table join with grace"
    return "stream-table join" if right.history is None else "versioned stream-table join"


def operator_name(node: Node, evaluator: Evaluator) -> str:
    op: str = node["op"]
    on_table = "from" in node and isinstance(evaluator.result(node["from"]), Table)
    if op == "join":
        return join_name(node, evaluator)
    if op == "aggregate" and "window" in node:
        return f"{node['window']['type']} {node.get('emit', 'on_update')}"
    if op == "aggregate" and on_table:
        return "regrouping"
    if op == "suppress":
        return f"suppress {node['until']}"
    if "history" in node:
        return "versioned table"
    return f"table {op}" if on_table and op != "to_stream" else op


def features_of(case: Json, evaluator: Evaluator) -> dict[str, bool]:
    """Each feature, and whether it had results: an operator its own, the rest the case's."""
    nodes = evaluator.nodes

    def has_results(name: str) -> bool:
        result = evaluator.result(name)
        if isinstance(result, Stream):
            return bool(result.records)
        return bool(result.rows) if isinstance(result, Table) else has_results(nodes[name]["from"])

    def is_held(name: str) -> bool:
        return any(map(holds_results, evaluator.upstream(name)))

    features: dict[str, bool] = {}
    for name, node in nodes.items():
        names = [operator_name(node, evaluator)]
        if "with" in node:
            left, right = (evaluator.upstream(node[side]) for side in ("from", "with"))
            names += ["diamond"] if any(shared in right for shared in left) else []
        for feature in names:
            features[feature] = features.get(feature, False) or has_results(name)

    cache = case["config"].get("statestore.cache.max.bytes")
    layout, steps = evaluator.layout, case["steps"]
    started = {step["start"]["instance"] for step in steps if "start" in step}
    instances = len(started.union(range(case["instances"])))
    conditions = {
        "cache off": cache == 0,
        "tiny cache": bool(cache),
        "tiny input buffer": "input.buffer.max.bytes" in case["config"],
        f"partitions: {evaluator.feed.partitions}": True,
        f"instances: {instances}": True,
        f"repartitions: {len(layout.repartitions)}": True,
        "repartition cycle": layout.has_cycle,
        "repartition cycle of lookups": layout.has_cycle and layout.only_looks_up,
        "repartition of held results": any(is_held(writer) for writer, _ in layout.repartitions),
        "backlog": any(len(step.get("produce", [])) > 1 for step in steps),
        "backlog before the start": case["instances"] == 0,
        "late records": evaluator.has_late_records(),
        "fault: any": any(fault in step for step in steps for fault in FAULTS),
        **{f"fault: {fault}": any(fault in step for step in steps) for fault in FAULTS},
        **{f"fault: crash, {s['crash']['disk']}": True for s in steps if "crash" in s},
        "compact": any("compact" in step for step in steps),
    }
    return features | {name: features["to"] for name, holds in conditions.items() if holds}
