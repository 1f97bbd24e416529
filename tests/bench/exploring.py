"""`weir explore` on the word count: against another build of it, and on two cores."""

import json
import os
import resource
from collections.abc import Iterator
from dataclasses import dataclass

from figures import BenchError, Row
from programs import Command, note, output_of, weir_command
from session import Benchmark, Session

SECONDS = 4
RUNS = 2000
# What release 0.1.0's search does not draw: settings that make steps tiny, and kinds of fault.
LATER_SETTINGS = {
    "statestore.scan.page.rows": 128,
    "step.max.records": 1_000_000,
    "statestore.buffer.max.entries": 1_000_000,
    "statestore.uncommitted.max.bytes": 64 << 20,
    "input.buffer.max.bytes": 64 << 20,
}
LATER_FAULTS = (
    "add_partitions",
    "configure_topic",
    "delete_offsets",
    "delete_records",
    "recreate_topic",
    "slow_work",
)
SIZE_TOLERANCE = 0.05


@dataclass(frozen=True)
class Search:
    runs: int
    seconds: float
    cpu_seconds: float
    # Both for each run.
    records: float
    faults: float


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _search(session: Session, weir: Command, options: Command) -> Search:
    command = [*weir, "explore", "--topology", "word-count", "--json", "--out", session.scratch]
    cpu_before = _children_cpu_seconds()
    output = output_of([*command, "-X", "processing.guarantee=exactly_once_v2", *options])
    cpu = _children_cpu_seconds() - cpu_before
    result = json.loads(output)
    runs, faults = result["runs"], sum(result["faults"].values())
    return Search(runs, result["seconds"], cpu, result["records"] / runs, faults / runs)


def _sized_as_in_the_release(weir: Command) -> Command:
    """The release has no guide, which would make runs grow, and so no option to turn it off."""
    if "--unguided" not in output_of([*weir, "explore", "--help"]):
        return []
    settings = [f"-X{name}={value}" for name, value in LATER_SETTINGS.items()]
    return ["--unguided", *settings, *(f"--without={fault}" for fault in LATER_FAULTS)]


def require_no_smaller(weir: Search, peer: Search) -> None:
    least = 1 - SIZE_TOLERANCE
    if weir.records < least * peer.records or weir.faults < least * peer.faults:
        raise BenchError("this build's runs are smaller than its peer's, so it would seem faster")


def _against_a_build(session: Session) -> Iterator[Row]:
    builds = {"Weir": weir_command("weir")}
    if not session.weir_only and (other := os.environ.get("WEIR_BENCH_PEER_WEIR")):
        builds["its peer"] = [other]
    # Fewer runs than this would differ in size by chance.
    runs = RUNS // 4 if session.quick else RUNS
    rates: dict[str, list[float]] = {"Weir": [], "its peer": []}
    for _ in range(session.runs):
        searches = []
        for name, weir in builds.items():
            search = _search(session, weir, ["--runs", runs, *_sized_as_in_the_release(weir)])
            searches.append(search)
            rates[name].append(search.runs / search.cpu_seconds)
            note(
                f"explore, {name}: {rates[name][-1]:,.0f} runs/CPU-s, "
                f"with {search.records:.1f} records and {search.faults:.1f} faults a run"
            )
        require_no_smaller(searches[0], searches[-1])
    yield Row("simulation/explore-runs", "runs/CPU-s", rates["Weir"], rates["its peer"], goal=3)


def _runs_per_second(session: Session, jobs: int) -> float:
    limit = f"{session.seconds(SECONDS) * 1000:.0f}ms"
    search = _search(session, weir_command("weir"), ["--time", limit, "--jobs", jobs])
    return search.runs / search.seconds


def _on_two_cores(session: Session) -> Iterator[Row]:
    two, one = [], []
    for _ in range(session.runs):
        two.append(_runs_per_second(session, jobs=2))
        one.append(_runs_per_second(session, jobs=1))
    yield Row("simulation/explore-jobs", "runs/s", two, one, goal=1.85)


BENCHMARKS = [
    Benchmark(["simulation/explore-runs"], ["weir"], _against_a_build),
    Benchmark(["simulation/explore-jobs"], ["weir"], _on_two_cores),
]
