"""Rebuilding the join's table from its changelog. Events then probe what was restored."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import application
from application import Application, launched
from figures import Row, require_results
from programs import note
from session import Benchmark, Session
from workloads import JOIN, TARGETS, Workload, fresh_job, results_of

PROBES = replace(JOIN, records=50_000, keys=5_000_000)


def _restored(process: Application) -> int:
    return sum(event.number for event in process.events if event.name == "restored")


def _restore_seconds(session: Session, probes: Workload, process: Application) -> float:
    # All runs have one application id, and so one changelog. Their other topics are new.
    name = f"bench-restore-{probes.keys}"
    session.tool("provide", f"{name}-rows-changelog", "rows", probes.keys, probes.keys)
    session.tool("delete", f"{name}-weir-")
    with fresh_job(session, probes, "input", "table") as job:
        session.await_quiet()
        cpu_before = process.cpu_seconds()
        process.start({**job, "application.id": name})
        began = process.first("restoring")
        while _restored(process) < probes.keys:
            process.await_event("restored")
        seconds = process.await_event("running").time - began.time
        cpu = process.cpu_seconds() - cpu_before

        session.tool("provide", str(job["bench.input"]), "events", probes.records, probes.keys)
        process.first("processed")
        process.stop()
        require_results(process.name, results_of(session, job), probes.expected(session))
    note(f"restore, {process.name}: {seconds:.2f} s, {cpu:.1f} CPU-s")
    return seconds


def _measure(session: Session) -> Iterator[Row]:
    probes = PROBES.sized_for(session)
    weir, peer = [], []
    with ExitStack() as stack:
        jvm = None if session.weir_only else stack.enter_context(launched(application.peer()))
        if jvm:
            note("the first restore only warms the JVM up")
            _restore_seconds(session, probes, jvm)
        for _ in range(session.runs):
            with launched(application.weir()) as process:
                weir.append(_restore_seconds(session, probes, process))
            if jvm:
                peer.append(_restore_seconds(session, probes, jvm))
    yield Row("production/restore", "s", weir, peer, goal=3)


BENCHMARKS = [Benchmark(["production/restore"], TARGETS, _measure)]
