"""What may find a mutant. A judge is a series of trials, of which one must fail on the mutant."""

import json
import subprocess
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from building import ROOT, CannotJudge

SUBJECT_FILES = sorted(Path(__file__).resolve().with_name("subjects").glob("*.json"))
GUARANTEES = ("exactly_once_v2", "at_least_once")


class Trial(Hashable, Protocol):
    def failure(self, weir: Path, out: Path) -> str | None: ...


def run(*command: str | Path | int) -> subprocess.CompletedProcess[str]:
    """Status 0 is a pass and 1 a failure. Anything else is no verdict."""
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout or "Traceback" in done.stderr:
        raise CannotJudge(f"{' '.join(words)} went wrong:\n{done.stdout}{done.stderr}")
    return done


@dataclass(frozen=True)
class Exploration:
    subject: str
    guarantee: str
    runs: int
    seed: int

    def failure(self, weir: Path, out: Path) -> str | None:
        files = [str(file) for file in SUBJECT_FILES if file.stem == self.subject]
        subject = files or [f"--topology={self.subject}"]
        size = ("--runs", str(self.runs), "--seed", str(self.seed))
        setting = f"processing.guarantee={self.guarantee}"
        done = run(weir, "explore", *subject, "-X", setting, *size, "--json", "--out", out)
        result = json.loads(done.stdout)
        if result["passed"]:
            return None
        if run(weir, "replay", result["counterexample"]).returncode != 1:
            raise CannotJudge(f"{result['counterexample']} does not reproduce its failure")
        return (
            f"{result['property']} fails in run {result['failed_run']} of {self.subject} "
            f"under {self.guarantee}; {result['steps']} steps"
        )


@dataclass(frozen=True)
class Search:
    """`weir explore` with the built-in properties, on every subject under both guarantees.

    `first` names a subject to begin with, which saves time and changes no verdict.
    """

    first: str = ""

    def trials(self, weir: Path) -> Iterator[Trial]:
        listed = run(weir, "list", "--json").stdout.splitlines()
        subjects = [json.loads(line)["name"] for line in listed]
        subjects += [file.stem for file in SUBJECT_FILES]
        if self.first and self.first not in subjects:
            raise CannotJudge(f"there is no subject {self.first}. There are: {', '.join(subjects)}")
        trials = [
            Exploration(subject, guarantee, runs, seed)
            for seed, runs in enumerate((30, 200, 2000))
            for guarantee in GUARANTEES
            for subject in subjects
        ]
        yield from sorted(trials, key=lambda trial: trial.subject != self.first)


@dataclass(frozen=True)
class Batch:
    """The batch evaluator on random cases, up to the first that differs."""

    cases: int = 6000
    seed: int = 1
    flags: tuple[str, ...] = ()

    def trials(self, weir: Path) -> Iterator[Trial]:
        yield self

    def failure(self, weir: Path, out: Path) -> str | None:
        program = (sys.executable, "-B", ROOT / "tests/batch/batch.py", *self.flags)
        done = run(*program, weir, self.cases, self.seed, "--fail-fast", "--jobs=1", "--save=0")
        if done.returncode == 0:
            return None
        return f"against the batch evaluator, {done.stdout.splitlines()[-1]}"
