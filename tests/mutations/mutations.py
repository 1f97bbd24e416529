"""usage: mutations.py BUILD SCRATCH [NAME...] | --check

Builds each mutant in SCRATCH from the finished tree BUILD, and lets its judge try it.
"""

import functools
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from building import ROOT, Build, CannotJudge
from edits import Mutant
from judges import Trial
from mutants import MUTANTS


def mutated(mutant: Mutant) -> dict[Path, str]:
    """The texts of the files that it changes."""
    files: dict[Path, str] = {}
    for edit in mutant.edits:
        path = (ROOT / "engine/src" / edit.file).resolve()
        text = files.get(path) or path.read_text()
        if (places := text.count(edit.old)) != 1:
            raise CannotJudge(f"{edit.file} has {places} places with {edit.old!r}")
        files[path] = text.replace(edit.old, edit.new)
    return files


@functools.cache
def require_pass(trial: Trial, unchanged: Path, out: Path) -> None:
    if failure := trial.failure(unchanged, out):
        raise CannotJudge(f"the unchanged engine fails too, so this proves nothing: {failure}")


def first_failure(mutant: Mutant, build: Build, scratch: Path) -> str | None:
    weir = build.mutate(mutated(mutant), scratch / mutant.name)
    for trial in mutant.judge.trials(build.program):
        if failure := trial.failure(weir, weir.parent):
            require_pass(trial, build.program, scratch / "unchanged")
            return failure
    return None


def judge(mutant: Mutant, build: Build, scratch: Path) -> str:
    began = time.monotonic()
    try:
        detail = first_failure(mutant, build, scratch)
        verdict = "killed" if detail else "SURVIVED"
    except CannotJudge as error:
        verdict, detail = "ERROR", str(error)
    seconds = time.monotonic() - began
    outcome = f"{verdict} after {seconds:.0f} s" + (f": {detail}" if detail else "")
    print(f"{mutant.name}: {mutant.mistake}\n  {outcome}\n", end="", flush=True)
    return verdict


def check() -> int:
    status = 0
    for mutant in MUTANTS:
        try:
            mutated(mutant)
        except CannotJudge as error:
            print(f"{mutant.name}: {error}", file=sys.stderr)
            status = 2
    return status


def main(arguments: list[str]) -> int:
    if arguments == ["--check"]:
        return check()
    tree, scratch, *names = arguments
    known = [mutant.name for mutant in MUTANTS]
    if unknown := sorted(set(names) - set(known)):
        print(f"there is no mutation {unknown[0]}. There are: {', '.join(known)}", file=sys.stderr)
        return 2

    build = Build(Path(tree))
    chosen = [mutant for mutant in MUTANTS if not names or mutant.name in names]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda mutant: judge(mutant, build, Path(scratch)), chosen))
    survived, errors = verdicts.count("SURVIVED"), verdicts.count("ERROR")
    unjudged = f", {errors} could not be judged" if errors else ""
    print(f"{len(chosen)} mutations, {survived} survived{unjudged}")
    return 2 if errors else 1 if survived else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
