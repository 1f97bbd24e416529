"""usage: mutations.py SCRATCH [NAME...] | --check

Builds each mutant in SCRATCH, and searches the same subjects on each until one fails.
"""

import functools
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from mutants import MUTANTS, Mutant

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# For each subject; a short round first, since most mutants need few runs on the right one.
ROUNDS = (100, 2000)


def mutated(mutant: Mutant) -> dict[str, str]:
    """The files that it changes, by their paths."""
    files: dict[str, str] = {}
    for edit in mutant.edits:
        path = f"engine/src/{edit.file}"
        text = files.get(path) or (ROOT / path).read_text()
        if text.count(edit.old) != 1:
            sys.exit(f"{mutant.name}: {path} has {text.count(edit.old)} places with {edit.old!r}")
        files[path] = text.replace(edit.old, edit.new)
    return files


@functools.cache
def sources() -> dict[str, bytes]:
    """Read once, so that work on the source can go on meanwhile."""
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    return {n: (ROOT / n).read_bytes() for n in listed.split("\0") if (ROOT / n).is_file()}


def build(scratch: Path, changed: dict[str, str]) -> Path:
    """Writes only what differs, so that only that is compiled again."""
    for name, original in sources().items():
        copy = scratch / name
        content = changed[name].encode() if name in changed else original
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            shutil.copymode(ROOT / name, copy)
    built = subprocess.run([scratch / "scripts/build"], capture_output=True, text=True, check=False)
    if built.returncode != 0:
        sys.exit(f"the copy in {scratch} does not build:\n{built.stdout}{built.stderr}")
    return scratch / "build/release/bin/weir"


def subjects(weir: Path) -> Iterator[list[str]]:
    listed = subprocess.check_output([weir, "list", "--json"], text=True)
    named = [["--topology", json.loads(line)["name"]] for line in listed.splitlines()]
    files = [[str(path)] for path in sorted((HERE / "subjects").glob("*.json"))]
    for guarantee in ("exactly_once_v2", "at_least_once"):
        for subject in named + files:
            yield [*subject, "-X", f"processing.guarantee={guarantee}"]


def first_failure(weir: Path, out: Path) -> str | None:
    total = 0
    for seed, runs in enumerate(ROUNDS):
        for subject in subjects(weir):
            flags = ["--runs", str(runs), "--seed", str(seed), "--jobs", "2", "--json"]
            command = [str(weir), "explore", *subject, *flags, "--out", str(out)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode not in (0, 1) or not done.stdout:
                sys.exit(f"{' '.join(command)} went wrong:\n{done.stderr}")
            result = json.loads(done.stdout)
            total += result.get("failed_run", result["runs"])
            if result["passed"]:
                continue
            replay = [weir, "replay", result["counterexample"]]
            if subprocess.run(replay, capture_output=True, check=False).returncode != 1:
                sys.exit(f"{result['counterexample']} does not reproduce its failure")
            return (
                f"{result['property']} fails in run {result['failed_run']} of "
                f"{Path(subject[-3]).stem}, after {total} runs in all; {result['steps']} steps"
            )
    return None


def main(arguments: list[str]) -> int:
    changes = {mutant.name: mutated(mutant) for mutant in MUTANTS}
    if arguments == ["--check"]:
        return 0
    scratch, names = Path(arguments[0]), arguments[1:]
    if unknown := sorted(set(names) - set(changes)):
        print(
            f"there is no mutation {unknown[0]}. There are: {', '.join(changes)}", file=sys.stderr
        )
        return 2

    found = scratch / "counterexamples"
    if not names and (failure := first_failure(build(scratch, {}), found / "unchanged")):
        sys.exit(f"the unchanged engine fails, so no mutation would prove anything: {failure}")
    chosen = [mutant for mutant in MUTANTS if not names or mutant.name in names]
    survived = 0
    for mutant in chosen:
        failure = first_failure(build(scratch, changes[mutant.name]), found / mutant.name)
        survived += failure is None
        print(f"{mutant.name}: {mutant.mistake}\n  {failure or 'SURVIVED'}", flush=True)
    print(f"{len(chosen)} mutations, {survived} survived")
    return 1 if survived else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
