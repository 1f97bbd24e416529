"""Instructions and allocations for each record. They repeat exactly, even on a busy machine."""

from collections.abc import Iterator
from pathlib import Path

from figures import BenchError, Row
from programs import BUILD, HERE, binary, note, output_of, prepared
from session import Benchmark, Session
from workloads import JOIN, STATELESS, WINDOWED, WORD_COUNT, Workload

# A second run shows that the counts repeat, and more would add nothing.
MOST_RUNS = 2


def instructions_in(profile: str) -> int:
    """From the text of callgrind's file."""
    total = int(profile.rpartition("\ntotals:")[2].split()[0])
    if total == 0:
        raise BenchError("callgrind counted nothing; has run_counted() another name?")
    return total


def _count(workload: Workload, profile: Path) -> tuple[float, float]:
    """Instructions are rounded: a whole run can take a few hundred more or less."""
    callgrind = prepared(HERE / "counts" / "callgrind")
    options = ["--collect-atstart=no", f"--callgrind-out-file={profile}"]
    options += [f"--toggle-collect=weir::bench::run_{name}(*" for name in ("counted", "uncounted")]
    output = output_of([callgrind, *options, binary("bench_counts"), workload.name])
    records, allocations = map(int, output.split())
    instructions = instructions_in(profile.read_text())
    note(
        f"{workload.name}: {instructions:,} instructions and {allocations:,} allocations "
        f"for {records:,} records; the profile is {profile}"
    )
    return round(instructions / records), allocations / records


def _counts_of(workload: Workload) -> Benchmark:
    names = [f"counts/{workload.name}/{what}" for what in ("instructions", "allocations")]

    def measure(session: Session) -> Iterator[Row]:
        profile = BUILD / f"callgrind.{workload.name}"
        runs = [_count(workload, profile) for _ in range(min(session.runs, MOST_RUNS))]
        if len(set(runs)) > 1:
            note(f"warning: the counts of {workload.name} did not repeat")
        for name, counts in zip(names, zip(*runs, strict=True), strict=True):
            yield Row(name, "a record", counts, [])

    return Benchmark(names, ["bench_counts"], measure)


BENCHMARKS = [_counts_of(workload) for workload in (STATELESS, WORD_COUNT, WINDOWED, JOIN)]
