"""The rows that come from backlogs. The sides take turns, so that drift hits both."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from statistics import median

import application
import latency
from application import Application, launched
from figures import Row, geometric_mean_of
from programs import LARGE_HEAP, SMALL_HEAP
from session import Benchmark, Session
from throughput import Backlog, Pass
from workloads import JOIN, NEXMARK, STATELESS, TARGETS, WINDOWED, WORD_COUNT, Workload


def _rate_names(workload: str) -> list[str]:
    return [f"production/{workload}", f"production/{workload}/wall-clock"]


def _cpu_row(name: str, weir: Sequence[Pass], peer: Sequence[Pass], goal: float | None) -> Row:
    rates = ([each.per_cpu_second for each in side] for side in (weir, peer))
    return Row(name, "records/CPU-s", *rates, goal=goal)


def _rate_rows(
    workload: Workload, weir: Sequence[Pass], peer: Sequence[Pass], goal: float | None = None
) -> list[Row]:
    cpu_name, wall_name = _rate_names(workload.name)
    rates = ([each.per_second for each in side] for side in (weir, peer))
    return [_cpu_row(cpu_name, weir, peer, goal), Row(wall_name, "records/s", *rates)]


def _warm_peer(
    session: Session, backlog: Backlog, stack: ExitStack, heap: str = SMALL_HEAP
) -> Application | None:
    if session.weir_only:
        return None
    jvm = stack.enter_context(launched(application.peer(heap)))
    backlog.run_pass(jvm, warm_up=True)
    return jvm


def _take_turns(
    session: Session, backlog: Backlog, jvm: Application | None
) -> tuple[list[Pass], list[Pass]]:
    weir, peer = [], []
    for _ in range(session.runs):
        weir.append(backlog.weir_pass())
        if jvm:
            peer.append(backlog.warm_pass(jvm))
    return weir, peer


def _compare(
    session: Session, workload: Workload, heap: str, goal: float | None = None
) -> list[Row]:
    backlog = Backlog(session, workload)
    with ExitStack() as stack:
        weir, peer = _take_turns(session, backlog, _warm_peer(session, backlog, stack, heap))
    return _rate_rows(workload, weir, peer, goal)


def _stateless(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, STATELESS)
    with ExitStack() as stack:
        needs_jvm = session.wants(*_rate_names("stateless"))
        jvm = _warm_peer(session, backlog, stack) if needs_jvm else None
        needs_loop = session.wants("production/copy-loop") and not session.weir_only
        weir, peer, loop = [], [], []
        for _ in range(session.runs):
            weir.append(backlog.weir_pass())
            if needs_loop:
                loop.append(backlog.cold_pass(application.copy_loop()))
            if jvm:
                peer.append(backlog.warm_pass(jvm))
    # The bare client is its limit, so the goal is the copy loop's.
    yield from _rate_rows(STATELESS, weir, peer)
    yield _cpu_row("production/copy-loop", weir, loop, goal=0.9)


def _word_count(session: Session) -> list[Row]:
    return _compare(session, WORD_COUNT, SMALL_HEAP, goal=3.5)


def _windowed(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, WINDOWED)
    first_passes = []
    with ExitStack() as stack:
        jvm = None if session.weir_only else stack.enter_context(launched(application.peer()))
        if jvm:
            first_passes.append(backlog.run_pass(jvm, warm_up=True))
        needs_jvm = session.wants(*_rate_names("windowed"))
        weir, peer = _take_turns(session, backlog, jvm if needs_jvm else None)
    yield from _rate_rows(WINDOWED, weir, peer, goal=5)
    # Memory is that of a new JVM's first pass, so that no earlier pass adds to it.
    if jvm and session.wants("production/memory"):
        first_passes += [backlog.cold_pass(application.peer()) for _ in range(session.runs - 1)]
    peaks = ([each.peak_mebibytes for each in side] for side in (weir, first_passes))
    yield Row("production/memory", "MiB", *peaks, goal=3)


def _join(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, JOIN)
    with ExitStack() as stack:
        jvm = _warm_peer(session, backlog, stack)
        if session.wants(*_rate_names("join")):
            weir, peer = _take_turns(session, backlog, jvm)
            yield from _rate_rows(JOIN, weir, peer, goal=7)
        else:
            peer = [backlog.warm_pass(jvm)] if jvm else []
        if session.wants("production/latency"):
            peers_rate = median(each.per_second for each in peer) if peer else None
            yield latency.measure(session, jvm, peers_rate)


def _nexmark(session: Session) -> Iterator[Row]:
    cpu_name, wall_name = _rate_names("nexmark")
    needs_all = session.wants(cpu_name, wall_name)
    by_query = []
    for query in NEXMARK:
        if needs_all or session.wants(*_rate_names(query.name)):
            # These have more partitions to buffer, and the small heap would slow the peer down.
            by_query.append(_compare(session, query, LARGE_HEAP))
            yield from by_query[-1]
    if needs_all:
        yield geometric_mean_of([cpu for cpu, _ in by_query], cpu_name, goal=4)
        yield geometric_mean_of([wall for _, wall in by_query], wall_name)


BENCHMARKS = [
    Benchmark(
        [*_rate_names("stateless"), "production/copy-loop"],
        [*TARGETS, "bench_copy_loop"],
        _stateless,
    ),
    Benchmark(_rate_names("word-count"), TARGETS, _word_count),
    Benchmark([*_rate_names("windowed"), "production/memory"], TARGETS, _windowed),
    Benchmark([*_rate_names("join"), "production/latency"], TARGETS, _join),
    Benchmark(
        [*_rate_names("nexmark"), *(name for each in NEXMARK for name in _rate_names(each.name))],
        TARGETS,
        _nexmark,
    ),
]
