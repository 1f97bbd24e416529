"""Replays random upgrades of a window store, with faults between them.

usage: random_upgrades.py WEIR COUNT [SEED]
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COUNTEREXAMPLES = Path(__file__).resolve().parents[2] / "build/counterexamples"
INSTANCES = 3


def random_release(draw, kind):
    """What can differ between two releases."""
    size, grace = draw.choice([5, 10]), draw.choice([0, 0, 5])
    window = {"type": kind, "gap" if kind == "session" else "size": size, "grace": grace}
    if kind == "hopping":
        window["advance"] = 5
    if kind == "join":
        window = {"before": size, "grace": grace}
    elif draw.random() < 0.5:
        window["retention"] = draw.choice([25, 60])
    return {
        "window": window,
        "emit": draw.choice(["on_update", "on_close"]),
        "inputs": draw.choice([["a"], ["b"], ["a", "b"], ["b", "a"]]),
        "windowed": draw.random() < 0.9,
    }


def shape_of(release):
    window = release["window"]
    return window.get("size")


def topology_of(release):
    first, *others = release["inputs"]
    nodes = [{"op": "stream", "topic": topic, "id": topic} for topic in [*others, first]]
    nodes += [{"op": "merge", "with": topic} for topic in others]
    nodes.append({"op": "filter", "where": True, "id": "input"})
    # A store without windows shares the task.
    nodes.append({"op": "aggregate", "fn": "count", "store": "totals"})
    if not release["windowed"]:
        return nodes
    step = {"from": "input", "store": "windows", "window": release["window"]}
    if "before" in release["window"]:
        nodes.append({"op": "map_values", "from": "input", "value": 2, "id": "right"})
        nodes.append({"op": "join", "with": "right", **step})
    else:
        nodes.append({"op": "aggregate", "fn": "count", "emit": release["emit"], **step})
    return nodes


def scenario_of(seed):
    draw = random.Random(seed)
    kind = draw.choice(["tumbling", "hopping", "sliding", "session", "join"])
    release = first = random_release(draw, kind) | {"windowed": True}
    steps, time, versions = [], 0, 0
    for _ in range(draw.randint(8, 24)):
        instance = {"instance": draw.randrange(INSTANCES)}
        move = draw.choices(["produce", "upgrade", "crash", "tidy", "advance"], [9, 4, 2, 3, 1])[0]
        if move == "produce":
            time += draw.choice([0, 1, 5, 10, 30])
            late = draw.choice([0, 0, 3, 20])
            record = {"key": draw.choice("xyz"), "value": 1, "ts": max(time - late, 0)}
            steps.append({"produce": {"topic": draw.choice(release["inputs"]), **record}})
        elif move == "upgrade":
            part = draw.choice(["window", "window", "emit", "inputs", "windowed"])
            before, release = release, release | {part: random_release(draw, kind)[part]}
            versions += 1
            step = {"topology": topology_of(release), "version": str(versions)}
            same_tasks = all(before[each] == release[each] for each in ("inputs", "windowed"))
            # A store that must start empty cannot share its changelog with older instances.
            may_overlap = same_tasks and shape_of(before) == shape_of(release)
            how = draw.choice([{}, {"rolling": True}, instance]) if may_overlap else {}
            steps.append({"upgrade": step | how})
        elif move == "crash":
            steps.append({"crash": instance | {"disk": draw.choice(["kept", "lost"])}})
            steps.append({"start": instance})
        elif move == "tidy":
            steps.append({draw.choice(["delete_expired", "delete_expired", "compact"]): {}})
        else:
            steps.append({"advance_stream_time": {"to": time + draw.choice([0, 7])}})
    topologies = [topology_of(first)]
    topologies += [step["upgrade"]["topology"] for step in steps if "upgrade" in step]
    topics = {node["topic"] for nodes in topologies for node in nodes if "topic" in node}
    return {
        "format": 1,
        "seed": seed,
        "topology": topologies[0],
        "instances": INSTANCES,
        "topics": {topic: {"partitions": 1 + seed % 2} for topic in sorted(topics)},
        "config": {
            "processing.guarantee": draw.choice(["exactly_once_v2", "at_least_once"]),
            "num.standby.replicas": draw.choice([0, 1]),
            "accept.state.loss": "windows,windows-this-join-store,windows-other-join-store",
        },
        "steps": steps,
    }


def main(weir, count, first="0"):
    with tempfile.TemporaryDirectory(prefix="weir-test-") as directory:
        for seed in range(int(first), int(first) + int(count)):
            Path(directory, f"upgrades-{seed}.json").write_text(json.dumps(scenario_of(seed)))
        command = [weir, "replay", directory, "--json"]
        replay = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        results = [json.loads(line) for line in replay.stdout.splitlines()]
        failed = [result for result in results if not result["passed"]]
        for result in failed:
            COUNTEREXAMPLES.mkdir(parents=True, exist_ok=True)
            kept = shutil.copy(result["file"], COUNTEREXAMPLES)
            print(f"{kept}: {result.get('property')}: {result.get('message', result.get('error'))}")
    print(f"{len(results)} scenarios, {len(failed)} failed")
    return replay.returncode


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
