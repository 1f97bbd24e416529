"""The program behind scripts/bench."""

import argparse
import signal
import sys

import compiling
import counting
import driver
import exploring
import microbenchmarks
import production
import restore
import simulation
from figures import HEADING, BenchError, Row
from programs import build
from session import Benchmark, Session

BENCHMARKS = [
    *microbenchmarks.BENCHMARKS,
    *counting.BENCHMARKS,
    *production.BENCHMARKS,
    *restore.BENCHMARKS,
    *driver.BENCHMARKS,
    *simulation.BENCHMARKS,
    *exploring.BENCHMARKS,
    *compiling.BENCHMARKS,
]
NAMES = [name for benchmark in BENCHMARKS for name in benchmark.names]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    for flag in ("--json", "--quick", "--weir-only", "--list"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--runs", type=int, default=3, metavar="N")
    parser.add_argument("prefixes", nargs="*", metavar="NAME_PREFIX")
    arguments = parser.parse_intermixed_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for prefix in arguments.prefixes:
        if not any(name.startswith(prefix) for name in NAMES):
            parser.error(f"no row's name starts with '{prefix}'; --list names them")
    return arguments


def measure(session: Session, chosen: list[Benchmark], as_json: bool) -> tuple[list[Row], bool]:
    """Returns the rows, and whether all were measured. A failure costs only its own rows."""
    rows, complete = [], True
    for benchmark in chosen:
        try:
            for row in benchmark.measure(session):
                if session.wants(row.name):
                    rows.append(row)
                    if as_json:
                        print(row.as_json(), flush=True)
        except BenchError as error:
            print(f"error: {benchmark.names[0]}: {error}", file=sys.stderr)
            complete = False
    return rows, complete


def main() -> int:
    arguments = parse_arguments()
    session = Session(arguments.runs, arguments.quick, arguments.weir_only, arguments.prefixes)
    if arguments.list:
        print("\n".join(filter(session.wants, NAMES)))
        return 0
    chosen = [each for each in BENCHMARKS if session.wants(*each.names)]
    build(sorted({target for benchmark in chosen for target in benchmark.targets}))
    with session.cleanup:
        rows, complete = measure(session, chosen, arguments.json)
    if rows:
        table = [HEADING, *(row.as_text() for row in rows)]
        print("\n".join(table), file=sys.stderr if arguments.json else sys.stdout)
    return 0 if complete else 1


if __name__ == "__main__":
    # So that the broker is stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
