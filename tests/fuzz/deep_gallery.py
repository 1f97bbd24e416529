"""Holds the gallery's deep mistakes to their promises, and prints what it measured."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gallery import Gallery

MOST_RUNS = 2000
# All others fail their invariant.
PROPERTIES = {"crash-loop-guard": "exactly_once", "returning-task": "exactly_once"}


class DeepGallery(Gallery):
    def searches(self, name, seeds, *flags):
        def search(seed):
            return self.explore(name, "--runs", MOST_RUNS, "--seed", seed, *flags)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(search, range(seeds)))
        found = [result for result in results if not result["passed"]]
        for result in found:
            replayed = self.run("replay", result["counterexample"])[0]
            wanted = PROPERTIES.get(name, "invariant")
            if result["property"] != wanted or replayed.get("message") != result["message"]:
                self.complaints.append(f"{name}: {result['message']}; the replay gave {replayed}")
        return found

    def cells(self, name, seeds, *flags):
        """The finds, and the runs for each. A search that finds nothing counts in full."""
        found = self.searches(name, seeds, *flags)
        runs = sum(each["failed_run"] for each in found) + MOST_RUNS * (seeds - len(found))
        each_find = f"{runs / len(found):,.0f}" if found else f"over {runs:,}"
        return found, f"{len(found)} | {each_find}"

    def row(self, name, seeds, unguided):
        found, guided = self.cells(name, seeds)
        if 20 * len(found) < 19 * seeds:
            self.complaints.append(f"{name}: found from {len(found)} of {seeds} seeds")
        if not found:
            return f"| `{name}` | not caught |"
        most = max(each["failed_run"] for each in found)
        size = statistics.median(each["steps"] + each["counterexample_records"] for each in found)
        blind = self.cells(name, seeds, "--unguided")[1] if unguided else " | "
        return f"| `{name}` | {guided} | {most:,} | {blind} | {size:g} |"

    def hold(self, name, runs):
        result = self.explore(name, "--runs", runs, "--jobs", os.cpu_count())
        if not result["passed"]:
            self.complaints.append(f"{name}: {result['message']}")

    def replay_without_its_invariant(self):
        """A counterexample must not pass where its invariant is not checked."""
        saved = json.loads(Path(self.explore("tier-gap")["counterexample"]).read_text())
        path, page = self.folder / "moved.json", self.folder / "page.html"
        junit = self.folder / "junit.xml"
        copy = [{"op": "stream", "topic": saved["steps"][0]["produce"]["topic"]}]
        for topology, steps, status in [
            ("tier-gap", saved["steps"], "failed"),
            ("tier-gap-mended", saved["steps"], "passed"),
            (copy, [], "unchecked"),
        ]:
            path.write_text(
                json.dumps({**saved, "topology": topology, "steps": steps, "topics": {}})
            )
            result = self.run("replay", path, "--report", page, "--junit", junit)[0]
            counted = f'failures="{int(status != "passed")}"' in junit.read_text()
            shown = counted and f'"status":"{status}"' in page.read_text()
            if result["passed"] != (status == "passed") or not shown:
                self.complaints.append(f"a replay that should be {status} gave {result}")
        explored = subprocess.run([self.binary, "explore", path], capture_output=True, check=False)
        if explored.returncode != 2:
            self.complaints.append("explore took a counterexample without its invariant")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--right-runs", type=int, default=10_000)
    parser.add_argument("--unguided", action="store_true")
    asked = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        gallery = DeepGallery(asked.binary, folder)
        shown = [entry["name"] for entry in gallery.run("list")]
        mistakes = [name for name in shown if f"{name}-mended" in shown]
        if unknown := set(asked.names) - set(mistakes):
            parser.error(f"the gallery has no {', '.join(sorted(unknown))}")
        gallery.replay_without_its_invariant()
        print("| Name | Found | Runs a find | Most | Unguided: found | Runs a find | Size |")
        print("| --- | --- | --- | --- | --- | --- | --- |")
        for name in asked.names or mistakes:
            print(gallery.row(name, asked.seeds, asked.unguided), flush=True)
        right = [f"{name}-mended" for name in asked.names] or set(shown) - set(mistakes)
        for name in sorted(right):
            gallery.hold(name, asked.right_runs)
    if gallery.complaints:
        sys.exit("\n".join(gallery.complaints))


if __name__ == "__main__":
    main()
