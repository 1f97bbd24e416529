"""Searches random inline topologies, of every op, for failures under exactly-once.

usage: random_topologies.py WEIR COUNT [SEED]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/conformance"))

from cases import random_case  # noqa: E402

SCHEDULES = 20
CACHE_SIZES = (0, 1024, 10_485_760)
COUNTEREXAMPLES = ROOT / "build/counterexamples"


def scenario_of(seed):
    config = {
        "processing.guarantee": "exactly_once_v2",
        "statestore.cache.max.bytes": CACHE_SIZES[seed % len(CACHE_SIZES)],
    }
    return random_case(seed) | {"config": config, "seed": seed}


def explore(weir, seed, directory):
    file = directory / f"topology-{seed}.json"
    file.write_text(json.dumps(scenario_of(seed)))
    size = ["--partitions", "3", "--instances", "3", "--runs", str(SCHEDULES)]
    command = [weir, "explore", file, *size, "--out", COUNTEREXAMPLES, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1) or not result.stdout:
        return {"passed": False, "runs": 0, "message": result.stderr}
    return json.loads(result.stdout)


def main(weir, count, first="0"):
    runs = warned = failed = 0
    with tempfile.TemporaryDirectory(prefix="weir-test-") as directory:
        for seed in range(int(first), int(first) + int(count)):
            outcome = explore(weir, seed, Path(directory))
            runs += outcome["runs"]
            warned += outcome.get("runs_with_warnings", 0)
            if not outcome["passed"]:
                failed += 1
                print(f"seed {seed}: {outcome['message']} {outcome.get('counterexample', '')}")
    print(f"{count} topologies, {runs} runs, {warned} with warnings, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
