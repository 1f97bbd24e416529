"""Holds the gallery to its promises, and prints what it measured."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_RUNS = 1000
MOST_SIZE = 8

PROPERTIES = {
    "cached-distinct": "order_independent",
    "member-count": "exactly_once",
    "unlogged-store": "exactly_once",
    "endless-ids": "bounded_state",
    "growing-list": "liveness",
    "double-billing": "exactly_once",
    "no-repartition": "key_ownership",
    "foreign-partitioner": "key_ownership",
    "unstable-key": "serde",
    "latest-wins": "order_independent",
    "quiet-partition": "result_deadline",
    "overtaken-table": "order_independent",
    "tombstone": "liveness",
    "poison-pill": "liveness",
    "double-charge": "effects_once",
}

# No search shows it, but `check-upgrade` and an upgrade step do.
UPGRADE = "shifted-store"


class Gallery:
    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = Path(folder)
        self.complaints = []

    def run(self, *arguments):
        command = [self.binary, *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1) or not done.stdout:
            sys.exit(f"{' '.join(command)} went wrong:\n{done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def explore(self, name, *flags):
        return self.run("explore", "--topology", name, "--out", self.folder, *flags)[0]

    def plain_result(self, scenario, path):
        """The records one at a time, with one partition, no cache and no fault."""
        records = []
        for step in scenario["steps"]:
            batch = step.get("produce", [])
            records += batch if isinstance(batch, list) else [batch]
        plain = {
            "format": 1,
            "topology": scenario["topology"],
            "config": {**scenario.get("config", {}), "statestore.cache.max.bytes": 0},
            "steps": [{"produce": {**record, "partition": 0}} for record in records],
        }
        path.write_text(json.dumps(plain))
        result = self.run("replay", path)[0]
        outputs = [(r["key"], r["value"]) for topic in result["outputs"].values() for r in topic]
        return result["passed"], outputs

    def shows_plainly(self, found, seed):
        """Whether a plain test of the counterexample's records tells the mistake from its fix."""
        scenario = json.loads(Path(found["counterexample"]).read_text())
        mended = {**scenario, "topology": scenario["topology"] + "-mended"}
        path = self.folder / f"plain-{seed}.json"
        buggy = self.plain_result(scenario, path)
        return not buggy[0] or buggy != self.plain_result(mended, path)

    def catch(self, name, seed):
        found = self.explore(name, "--runs", MOST_RUNS, "--seed", seed)
        if found.get("property") != PROPERTIES[name]:
            self.complaints.append(f"{name}, seed {seed}: {found.get('message', 'not caught')}")
            return None
        if self.run("replay", found["counterexample"])[0].get("property") != found["property"]:
            self.complaints.append(f"{name}, seed {seed}: the counterexample does not reproduce")
        size = found["steps"] + found["counterexample_records"]
        return found["failed_run"], size, self.shows_plainly(found, seed)

    def describe(self, name):
        path = self.folder / f"{name}.json"
        command = [self.binary, "describe", "--topology", name, "--format", "json"]
        path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        return path

    def upgrade(self, name, harmless):
        before = f"{UPGRADE}-before"
        checked = self.run("check-upgrade", self.describe(before), self.describe(name))[0]
        visit = {"produce": {"topic": "visits", "key": "ada", "value": "/"}}
        count = {"expect": {"topic": "visit-counts", "table": {"ada": 2}}}
        refusal = {"expect_stop": {"message": "would be orphaned"}}
        steps = [
            visit,
            {"upgrade": {"topology": name}},
            *([visit, count] if harmless else [refusal]),
        ]
        path = self.folder / "upgrade.json"
        path.write_text(json.dumps({"format": 1, "topology": before, "steps": steps}))
        replayed = self.run("replay", path)[0]
        if checked["passed"] != harmless or not replayed["passed"]:
            self.complaints.append(f"{name}: {checked['changes']}, {replayed.get('message')}")

    def row(self, name, seeds, mended_runs):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            caught = list(filter(None, pool.map(lambda seed: self.catch(name, seed), range(seeds))))
        mended = self.explore(f"{name}-mended", "--runs", mended_runs, "--jobs", os.cpu_count())
        if not mended["passed"]:
            self.complaints.append(f"{name}-mended: {mended['message']}")
        if not caught:
            return f"| `{name}` | not caught |"
        runs, sizes, plain = zip(*caught, strict=True)
        if statistics.median(sizes) > MOST_SIZE:
            self.complaints.append(f"{name}: the counterexamples have the sizes {sizes}")
        return (
            f"| `{name}` | `{PROPERTIES[name]}` | {statistics.median(runs):g} | {max(runs)} "
            f"| {statistics.median(sizes):g} | {sum(plain)} of {len(plain)} |"
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--mended-runs", type=int, default=10_000)
    asked = parser.parse_intermixed_args()
    if unknown := set(asked.names) - set(PROPERTIES):
        parser.error(f"the gallery has no {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(asked.binary, folder)
        shown = {entry["name"].removesuffix("-mended") for entry in gallery.run("list")}
        if differing := shown ^ {*PROPERTIES, UPGRADE, f"{UPGRADE}-before"}:
            sys.exit(f"the gallery and this script differ in {sorted(differing)}")
        gallery.upgrade(UPGRADE, harmless=False)
        gallery.upgrade(f"{UPGRADE}-mended", harmless=True)
        print("| Name | Fails | Runs to find: median | most | Size | A plain test sees it |")
        print("| --- | --- | --- | --- | --- | --- |")
        for name in asked.names or PROPERTIES:
            print(gallery.row(name, asked.seeds, asked.mended_runs), flush=True)
    if gallery.complaints:
        sys.exit("\n".join(gallery.complaints))


if __name__ == "__main__":
    main()
