"""The simulator: against a real broker, against itself at ten times the size, and on two cores."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace

from figures import Row
from programs import binary, output_of, weir_command
from repeats import seconds_each
from session import Benchmark, Session
from story import Story

SECONDS = 1
EXPLORE_SECONDS = 4
BASES = {
    "records": Story(records=10_000),
    "partitions": Story(records=2000, partitions=10),
    "instances": Story(records=2000, partitions=30),
}


def _simulated_milliseconds(session: Session, story: Story) -> list[float]:
    file = story.write(session.scratch / "story.json")
    arguments = session.seconds(SECONDS), session.runs, "scenario", file
    output = output_of([*weir_command("bench_simulator"), *arguments])
    return [seconds * 1000 for seconds in seconds_each("the simulator", output)]


def _real_milliseconds(session: Session, story: Story) -> float:
    file = story.write(session.scratch / "story.json")
    command = [binary("weir"), "replay", file, "--brokers", session.brokers]
    start = time.monotonic()
    output_of(command)
    return (time.monotonic() - start) * 1000


def _fault_run(session: Session) -> Iterator[Row]:
    simulated = _simulated_milliseconds(session, Story())
    runs = 0 if session.weir_only else session.runs
    real = [_real_milliseconds(session, Story()) for _ in range(runs)]
    yield Row("simulation/fault-run", "ms", simulated, real, goal=5000)


def _scaling(dimension: str) -> Benchmark:
    name = f"simulation/scale-{dimension}"

    def measure(session: Session) -> Iterator[Row]:
        small = BASES[dimension]
        if session.quick:
            small = replace(small, records=1000)
        large = replace(small, **{dimension: getattr(small, dimension) * 10})
        linear = [each * 10 for each in _simulated_milliseconds(session, small)]
        yield Row(name, "ms", _simulated_milliseconds(session, large), linear, goal=1)

    return Benchmark([name], ["bench_simulator"], measure)


def _idle_week(session: Session) -> Iterator[Row]:
    week = _simulated_milliseconds(session, Story(idle="7d"))
    yield Row("simulation/idle-week", "ms", week, [1000], goal=1)


def _runs_per_second(session: Session, jobs: int) -> float:
    limit = f"{session.seconds(EXPLORE_SECONDS) * 1000:.0f}ms"
    command = [*weir_command("weir"), "explore", "--topology", "word-count", "--json"]
    command += ["-X", "processing.guarantee=exactly_once_v2", "--time", limit, "--jobs", jobs]
    result = json.loads(output_of([*command, "--out", session.scratch]))
    return result["runs"] / result["seconds"]


def _explore(session: Session) -> Iterator[Row]:
    two, one = [], []
    for _ in range(session.runs):
        two.append(_runs_per_second(session, jobs=2))
        one.append(_runs_per_second(session, jobs=1))
    yield Row("simulation/explore-jobs", "runs/s", two, one, goal=1.8)


BENCHMARKS = [
    Benchmark(["simulation/fault-run"], ["bench_simulator", "weir"], _fault_run),
    *map(_scaling, BASES),
    Benchmark(["simulation/idle-week"], ["bench_simulator"], _idle_week),
    Benchmark(["simulation/explore-jobs"], ["weir"], _explore),
]
