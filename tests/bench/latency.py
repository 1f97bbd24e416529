"""The delay from an event to its committed result, in the join, at a steady rate."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import application
from application import Application, launched
from figures import BenchError, Row, require_results
from programs import note
from session import Session
from workloads import JOIN, fresh_job, results_of

SECONDS = 15
RATE_WITHOUT_PEER = 50_000
# Three commit intervals. A side that keeps up has most results out well within that.
KEPT_UP_MILLISECONDS = 300
MOST_HALVINGS = 3


@dataclass(frozen=True)
class Delays:
    """In milliseconds."""

    p50: float
    p99: float
    # The highest p50 of any second.
    worst_p50: float


def _delays(session: Session, process: Application, rate: int) -> Delays:
    workload = replace(JOIN.sized_for(session), records=int(rate * session.seconds(SECONDS)))
    table = workload.provide_table(session)
    with fresh_job(session, workload, "input") as job:
        process.start({**job, **table})
        process.first("running")
        # Events would queue up while the table is being loaded.
        session.await_quiet()
        topics = str(job["bench.input"]), str(job["bench.output"])
        output = session.tool("latency", *topics, workload.records, workload.keys, rate)
        process.stop()
        require_results(process.name, results_of(session, job), workload.expected(session))
    delays = Delays(*map(float, output.split()))
    note(
        f"latency at {rate:,} records/s, {process.name}: p50 {delays.p50:.0f} ms, "
        f"p99 {delays.p99:.0f} ms, worst second's p50 {delays.worst_p50:.0f} ms"
    )
    return delays


def compare_where_peer_keeps_up(
    weir: Callable[[int], Delays], peer: Callable[[int], Delays], rate: int, runs: int
) -> tuple[list[float], list[float]]:
    """Each side's p99s. If the peer falls behind in a run, all begin again at half the rate."""
    for halvings in range(MOST_HALVINGS + 1):
        tried, ours, theirs = rate >> halvings, [], []
        while (delays := peer(tried)).worst_p50 <= KEPT_UP_MILLISECONDS:
            theirs.append(delays.p99)
            ours.append(weir(tried).p99)
            if len(ours) == runs:
                return ours, theirs
        note(f"the peer did not keep up with {tried:,} records/s")
    raise BenchError(f"the peer kept up with no rate from {rate:,} down to {tried:,} records/s")


def measure(session: Session, jvm: Application | None, peers_backlog_rate: float | None) -> Row:
    usual = int(peers_backlog_rate / 2) if peers_backlog_rate else RATE_WITHOUT_PEER
    rate = int(os.environ.get("WEIR_BENCH_RATE") or usual)

    def weir(at: int) -> Delays:
        with launched(application.weir()) as process:
            return _delays(session, process, at)

    if jvm:
        sides = compare_where_peer_keeps_up(
            weir, lambda at: _delays(session, jvm, at), rate, session.runs
        )
    else:
        sides = [weir(rate).p99 for _ in range(session.runs)], []
    return Row("production/latency", "ms", *sides, goal=1)
