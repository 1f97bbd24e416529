"""The engine's parts have no peer, so they get Google Benchmark's own table and no rows."""

import sys

from figures import Row
from programs import output_of, weir_command
from session import Benchmark, Session


def _measure(session: Session) -> list[Row]:
    command = [*weir_command("bench_parts"), f"--benchmark_repetitions={session.runs}"]
    command += ["--benchmark_report_aggregates_only=true"]
    # Older releases take no unit here; newer ones only warn without it.
    command += ["--benchmark_min_time=0.01"] if session.quick else []
    print(output_of(command), file=sys.stderr)
    return []


BENCHMARKS = [Benchmark(["parts"], ["bench_parts"], _measure)]
