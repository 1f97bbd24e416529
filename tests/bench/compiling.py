"""The time to compile a user's test file, with the build's own command and no compiler cache."""

import json
import resource
import shlex
from collections.abc import Iterator

from figures import Row
from programs import BUILD, HERE, output_of
from session import Benchmark, Session


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _compile_seconds(session: Session, name: str) -> float:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next(each for each in entries if each["file"] == str(HERE / "compile" / name))
    command = shlex.split(entry["command"])
    command[command.index("-o") + 1] = str(session.scratch / "compiled.o")
    before = _children_cpu_seconds()
    output_of(["env", "CCACHE_DISABLE=1", *command])
    return _children_cpu_seconds() - before


def _measure(session: Session) -> Iterator[Row]:
    user, baseline = [], []
    for _ in range(session.runs):
        user.append(_compile_seconds(session, "user_test.cpp"))
        baseline.append(_compile_seconds(session, "baseline.cpp"))
    yield Row("compile/user-test", "CPU-s", user, baseline, goal=1 / 3)


BENCHMARKS = [Benchmark(["compile/user-test"], ["build.ninja"], _measure)]
