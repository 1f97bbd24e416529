"""Records per CPU-second and peak memory, over a backlog."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import application
from application import Application, Side, launched
from figures import require_results
from programs import note
from session import Session
from workloads import Workload, fresh_job, results_of

# Three commit intervals, so that the last records' commit is paid for.
LAST_COMMIT_SECONDS = 0.3
WARM_OVERHEAD = 0.05
MOST_REPEATS = 3


@dataclass(frozen=True)
class Pass:
    per_cpu_second: float
    per_second: float
    peak_mebibytes: float
    # The share of its CPU time that went to starting up and to the JIT compiler.
    overhead: float


def rates(passes: Sequence[Pass]) -> list[float]:
    return [each.per_cpu_second for each in passes]


class Backlog:
    """A workload's input, on the broker. Each pass is a new application that reads all of it."""

    def __init__(self, session: Session, workload: Workload) -> None:
        self._session = session
        self._workload = workload = workload.sized_for(session)
        self._inputs = {**workload.provide_input(session), **workload.provide_table(session)}
        self._expected = workload.expected(session)
        self._repeats_left = 0 if session.quick else MOST_REPEATS

    def cold_pass(self, side: Side) -> Pass:
        with launched(side) as process:
            return self.run_pass(process)

    def weir_pass(self) -> Pass:
        return self.cold_pass(application.weir())

    def warm_pass(self, jvm: Application) -> Pass:
        """A pass in which the JVM was still warming up is made again, while repeats are left."""
        while (result := self.run_pass(jvm)).overhead >= WARM_OVERHEAD:
            if not self._repeats_left:
                note(f"warning: that pass counts, with {result.overhead:.1%} for start-up and JIT")
                break
            self._repeats_left -= 1
            note("that pass does not count, since the JVM was still warming up")
        return result

    def run_pass(self, process: Application, warm_up: bool = False) -> Pass:
        with fresh_job(self._session, self._workload) as job:
            cpu_before, jit_before = process.cpu_seconds(), process.jit_seconds()
            process.start({**job, **self._inputs})
            running = process.first("running")
            start_up = process.cpu_seconds() - cpu_before
            seconds = process.first("processed").time - running.time
            time.sleep(LAST_COMMIT_SECONDS)
            cpu = process.cpu_seconds() - cpu_before
            jit = process.jit_seconds() - jit_before
            peak = process.peak_mebibytes()
            process.stop()
            if not warm_up:
                require_results(process.name, results_of(self._session, job), self._expected)

        records = self._workload.all_records
        note(
            f"{self._workload.name}, {process.name}{', warming up' if warm_up else ''}: "
            f"{records / cpu:,.0f} records/CPU-s, {cpu:.1f} CPU-s in {seconds:.1f} s, "
            f"start-up {start_up / cpu:.1%}, JIT {jit / cpu:.1%}, peak {peak:.0f} MiB"
        )
        return Pass(records / cpu, records / abs(seconds), peak, (start_up + jit) / cpu)
