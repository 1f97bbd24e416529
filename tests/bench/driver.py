"""Weir's TopologyTestDriver against Kafka Streams', on a count by key."""

from collections.abc import Iterator

from figures import Row
from programs import java_command, output_of, weir_command
from repeats import seconds_each
from session import Benchmark, Session

SECONDS = 3
JVM_WARM_UP_RUNS = 5


def sum_of_counts(records: int, keys: int) -> int:
    """Of all updates, when the keys take turns."""
    return sum(record // keys + 1 for record in range(records))


def _time_tests(
    session: Session, stores: str, records: int, keys: int
) -> tuple[list[float], list[float]]:
    seconds, test = session.seconds(SECONDS), (stores, records, keys)
    expected = sum_of_counts(records, keys)
    output = output_of([*weir_command("bench_simulator"), seconds, session.runs, *test])
    weir = seconds_each("Weir", output, expected)
    if session.weir_only:
        return weir, []
    java = java_command("DriverBench", f"-Dbench.state={session.scratch / 'driver'}")
    output = output_of([*java, seconds, JVM_WARM_UP_RUNS + session.runs, *test])
    return weir, seconds_each("Kafka Streams", output, expected)[JVM_WARM_UP_RUNS:]


def _records(session: Session) -> Iterator[Row]:
    records = session.scaled(20_000)
    sides = _time_tests(session, "in-memory", records, keys=1000)
    rates = ([records / seconds for seconds in side] for side in sides)
    yield Row("driver/records", "records/s", *rates, goal=10)


def _short_test(session: Session) -> Iterator[Row]:
    sides = _time_tests(session, "default", records=10, keys=3)
    times = ([seconds * 1000 for seconds in side] for side in sides)
    yield Row("driver/short-test", "ms", *times, goal=500)


BENCHMARKS = [
    Benchmark(["driver/records"], ["bench_simulator"], _records),
    Benchmark(["driver/short-test"], ["bench_simulator"], _short_test),
]
