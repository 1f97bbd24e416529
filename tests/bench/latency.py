"""The delay from an event to its committed result, in the join, at a steady rate."""

from dataclasses import replace

from application import Application
from figures import require_results
from programs import note
from session import Session
from workloads import JOIN, fresh_job, results_of

SECONDS = 15


def p99_milliseconds(session: Session, process: Application, rate: int) -> float:
    workload = replace(JOIN.sized_for(session), records=int(rate * session.seconds(SECONDS)))
    table = workload.provide_table(session)
    with fresh_job(session, workload, "input") as job:
        process.start({**job, **table})
        process.first("running")
        topics = str(job["bench.input"]), str(job["bench.output"])
        output = session.tool("latency", *topics, workload.records, workload.keys, rate)
        process.stop()
        require_results(process.name, results_of(session, job), workload.expected(session))
    p50, p99 = map(float, output.split())
    note(f"latency at {rate:,} records/s, {process.name}: p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    return p99
