"""The simulator: against a real broker, and against itself at ten times the size."""

import time
from collections.abc import Iterator
from dataclasses import replace

from figures import Row
from programs import binary, output_of, weir_command
from repeats import seconds_each
from session import Benchmark, Session
from story import Story

SECONDS = 1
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
    yield Row("simulation/fault-run", "ms", simulated, real, goal=20_000)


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


BENCHMARKS = [
    Benchmark(["simulation/fault-run"], ["bench_simulator", "weir"], _fault_run),
    *map(_scaling, BASES),
    Benchmark(["simulation/idle-week"], ["bench_simulator"], _idle_week),
]
