"""usage: write.py FOLDER

Writes a release's fixtures, with its weir-pinned in WEIR_BIN, its weir-pinned-calls in
WEIR_CALLS_BIN and a broker in WEIR_TEST_BROKERS.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import stories
from cluster import Record
from instance import Instance
from snapshot import APPLICATION, FOR_EVER, PREFIX, PinnedCluster, save_state
from waiting import wait_until

TOPOLOGY = ["--topology", "every-store"]
COUNTS_TWICE = {
    "format": 1,
    "topology": [
        {"op": "stream", "topic": "in"},
        {"op": "aggregate", "fn": "count", "store": "counts"},
        {"op": "to_stream"},
        {"op": "to", "topic": "out"},
    ],
    "require": ["exactly_once"],
    "steps": [{"produce": {"topic": "in", "key": "a", "value": 1, "ts": 1}}],
}


def call(binary: str, *arguments: object, cwd: Path, statuses: tuple[int, ...] = (0,)) -> str:
    command = [os.environ[binary], *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=False)
    assert result.returncode in statuses, result
    return result.stdout


def record(text: str) -> Record:
    key, value, *place = text.split()
    # For stalling_keys() in topology.cpp.
    headers = ("stall",) if "@" in text else ()
    data = None if value == "-" else value.encode()
    return Record(key.encode(), data, *map(int, place), header_names=headers)


def produce(cluster: PinnedCluster, inputs: Mapping[str, str]) -> None:
    for topic, text in inputs.items():
        cluster.produce(PREFIX + topic, map(record, text.split(",")))


def markers(cluster: PinnedCluster) -> int:
    records = cluster.read(f"{PREFIX}gathered-repartition")
    return sum("weir.advance" in record.header_names for record in records)


def run(cluster: PinnedCluster, scratch: Path, stalled: set[str]) -> None:
    settings = {
        "application.id": APPLICATION,
        "state.dir": scratch / "state",
        "commit.interval.ms": 100,
        # Records can be put back at their offsets only if none is missing.
        "repartition.purge.interval.ms": 3_600_000,
        "topic.segment.ms": FOR_EVER,
        "windowstore.changelog.additional.retention.ms": -1,
    }
    instance = Instance(TOPOLOGY, cluster.address, settings, scratch / "log")
    instance.wait_for_log("is running")
    if stalled:
        wait_until(lambda: markers(cluster) == 1, "one of two tasks has passed the advance on")
    wait_until(lambda: cluster.unread_topics() == stalled, f"only {stalled} have unread records")
    assert instance.terminate() == 0, instance.log()
    assert cluster.unread_topics() == stalled


def write_state(cluster: PinnedCluster, scratch: Path, folder: Path) -> None:
    produce(cluster, stories.FIRST)
    run(cluster, scratch, set())
    # The restart moves what is in RocksDB's logs to table files, so the fixtures have both.
    produce(cluster, stories.SECOND)
    call("WEIR_CALLS_BIN", "advance", cluster.address, APPLICATION, stories.ADVANCE, cwd=folder)
    run(cluster, scratch, stories.STALLED)
    produce(cluster, stories.UNREAD)
    cluster.save(folder)
    save_state(scratch / "state", folder)
    where = ["--brokers", cluster.address, "-X", f"application.id={APPLICATION}"]
    what = ["--from-committed", "--state", "--out", "recording.json"]
    call("WEIR_BIN", "record", *TOPOLOGY, *where, *what, cwd=folder)


def write_files(scratch: Path, folder: Path) -> None:
    description = call("WEIR_BIN", "describe", *TOPOLOGY, "--format", "json", cwd=folder)
    (folder / "description.json").write_text(description)
    # The first gives a counterexample only in a release whose default is at-least-once.
    for name, config in ("default", {}), ("chosen", {"processing.guarantee": "at_least_once"}):
        file = scratch / f"{name}.json"
        file.write_text(json.dumps({**COUNTS_TWICE, "config": config}))
        call("WEIR_BIN", "explore", file, "--out", "counterexamples", cwd=folder, statuses=(0, 1))
    call("WEIR_CALLS_BIN", "loop", "loop-failure", cwd=folder)


def main(folder: Path) -> None:
    os.environ["WEIR_PINNING"] = "1"
    folder.mkdir(exist_ok=True)
    cluster = PinnedCluster()
    cluster.create_topics(
        [
            {"name": PREFIX + name, "partitions": 2 if name == "ticks" else 1, "config": {}}
            for name in [*stories.FIRST, "results"]
        ]
    )
    try:
        with tempfile.TemporaryDirectory() as scratch:
            write_state(cluster, Path(scratch), folder)
            write_files(Path(scratch), folder)
    finally:
        cluster.delete_topics()
        cluster.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
