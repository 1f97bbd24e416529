"""The rows that come from the four workloads. The sides take turns, so that drift hits both."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

import application
from application import Application, launched
from figures import Row
from latency import p99_milliseconds
from session import Benchmark, Session
from throughput import Backlog, Pass, rates
from workloads import JOIN, STATELESS, TARGETS, WINDOWED, WORD_COUNT

UNIT = "records/CPU-s"
RATE_WITHOUT_PEER = 50_000


def _throughput_row(name: str, weir: list[Pass], peer: list[Pass]) -> Row:
    return Row(f"production/{name}", UNIT, rates(weir), rates(peer), goal=3)


def _warm_peer(session: Session, backlog: Backlog, stack: ExitStack) -> Application | None:
    if session.weir_only:
        return None
    jvm = stack.enter_context(launched(application.peer()))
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


def _stateless(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, STATELESS)
    with ExitStack() as stack:
        needs_jvm = session.wants("production/stateless")
        jvm = _warm_peer(session, backlog, stack) if needs_jvm else None
        needs_loop = session.wants("production/copy-loop") and not session.weir_only
        weir, peer, loop = [], [], []
        for _ in range(session.runs):
            weir.append(backlog.weir_pass())
            if needs_loop:
                loop.append(backlog.cold_pass(application.copy_loop()))
            if jvm:
                peer.append(backlog.warm_pass(jvm))
    yield _throughput_row("stateless", weir, peer)
    yield Row("production/copy-loop", UNIT, rates(weir), rates(loop), goal=0.8)


def _word_count(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, WORD_COUNT)
    with ExitStack() as stack:
        weir, peer = _take_turns(session, backlog, _warm_peer(session, backlog, stack))
    yield _throughput_row("word-count", weir, peer)


def _windowed(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, WINDOWED)
    first_passes = []
    with ExitStack() as stack:
        jvm = None if session.weir_only else stack.enter_context(launched(application.peer()))
        if jvm:
            first_passes.append(backlog.run_pass(jvm, warm_up=True))
        needs_jvm = session.wants("production/windowed")
        weir, peer = _take_turns(session, backlog, jvm if needs_jvm else None)
    yield _throughput_row("windowed", weir, peer)
    # Memory is that of a new JVM's first pass, so that no earlier pass adds to it.
    if jvm and session.wants("production/memory"):
        first_passes += [backlog.cold_pass(application.peer()) for _ in range(session.runs - 1)]
    peaks = ([each.peak_mebibytes for each in side] for side in (weir, first_passes))
    yield Row("production/memory", "MiB", *peaks, goal=4)


def _latency_rate(peer: list[Pass]) -> int:
    if chosen := os.environ.get("WEIR_BENCH_RATE"):
        return int(chosen)
    return int(median(each.per_second for each in peer) / 2) if peer else RATE_WITHOUT_PEER


def _latency(session: Session, jvm: Application | None, rate: int) -> Row:
    weir, peer = [], []
    for _ in range(session.runs):
        with launched(application.weir()) as process:
            weir.append(p99_milliseconds(session, process, rate))
        if jvm:
            peer.append(p99_milliseconds(session, jvm, rate))
    return Row("production/latency", "ms", weir, peer, goal=1)


def _join(session: Session) -> Iterator[Row]:
    backlog = Backlog(session, JOIN)
    with ExitStack() as stack:
        jvm = _warm_peer(session, backlog, stack)
        if session.wants("production/join"):
            weir, peer = _take_turns(session, backlog, jvm)
            yield _throughput_row("join", weir, peer)
        else:
            peer = [backlog.warm_pass(jvm)] if jvm else []
        if session.wants("production/latency"):
            yield _latency(session, jvm, _latency_rate(peer))


BENCHMARKS = [
    Benchmark(
        ["production/stateless", "production/copy-loop"], [*TARGETS, "bench_copy_loop"], _stateless
    ),
    Benchmark(["production/word-count"], TARGETS, _word_count),
    Benchmark(["production/windowed", "production/memory"], TARGETS, _windowed),
    Benchmark(["production/join", "production/latency"], TARGETS, _join),
]
