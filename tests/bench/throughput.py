"""Records per CPU-second and per second, and peak memory, over a backlog."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import application
import machine
from application import Application, Event, Side, launched
from figures import require_results, wrong_results
from programs import note
from session import Session
from workloads import Workload, fresh_job, results_of

# After this long with no commit, the results are read. If they are not all there, a further commit
# is awaited for the longer time.
PAUSE_SECONDS = 1
STALL_SECONDS = 20
# Ample for the watcher to announce a commit.
NOTICE_SECONDS = 0.2
WARM_JIT_SHARE = 0.05
MOST_REPEATS = 3


@dataclass(frozen=True)
class Pass:
    per_cpu_second: float
    per_second: float
    peak_mebibytes: float
    jit_share: float


@dataclass(frozen=True)
class Reading:
    time: float
    cpu: float
    jit: float
    machine_cpu: float

    @staticmethod
    def of(process: Application, event: Event) -> "Reading":
        cpu = process.cpu_seconds()
        return Reading(event.time, cpu, process.jit_seconds(), machine.busy_seconds())


def await_results(
    process: Application, watcher: Application, read_results: Callable[[], str], expected: str
) -> Reading:
    """Returns the reading at the last commit, once the results are complete."""
    found, commit = "nothing", watcher.next_event(STALL_SECONDS)
    while commit:
        reading = Reading.of(process, commit)
        if commit := watcher.next_event(PAUSE_SECONDS):
            continue
        found = read_results()
        # It may have been a commit during that read which completed them.
        commit = watcher.next_event(NOTICE_SECONDS if found == expected else STALL_SECONDS)
        if found == expected and not commit:
            return reading
    raise wrong_results(process.name, found, expected)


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
        while (result := self.run_pass(jvm)).jit_share >= WARM_JIT_SHARE:
            if not self._repeats_left:
                note(f"warning: that pass counts, with {result.jit_share:.1%} for the JIT compiler")
                break
            self._repeats_left -= 1
            note("that pass does not count, since the JVM was still warming up")
        return result

    def run_pass(self, process: Application, warm_up: bool = False) -> Pass:
        with (
            fresh_job(self._session, self._workload) as job,
            launched(application.watcher()) as watcher,
        ):
            self._session.await_quiet()
            watcher.start(job)
            watcher.first("running")
            cpu_before = process.cpu_seconds()
            process.start({**job, **self._inputs})
            # Some tasks may be at work before all are running.
            start = Reading.of(process, process.await_event("running", "processing"))
            process.first("processed")
            read_results = partial(results_of, self._session, job)
            end = await_results(process, watcher, read_results, self._expected)
            others = end.machine_cpu - start.machine_cpu - (end.cpu - start.cpu)
            peak = process.peak_mebibytes()
            process.stop()
            # Either side may have put off writing its stores to the disk.
            if self._workload.has_state:
                end = replace(end, cpu=process.cpu_seconds(), jit=process.jit_seconds())
            if watcher.next_event(NOTICE_SECONDS):
                require_results(process.name, read_results(), self._expected)
            watcher.stop()

        records = self._workload.all_records
        cpu, seconds = end.cpu - start.cpu, end.time - start.time
        # The JIT compiler would be done in an application that ran for longer.
        jit = end.jit - start.jit
        result = Pass(records / (cpu - jit), records / seconds, peak, jit / cpu)
        note(
            f"{self._workload.name}, {process.name}{', warming up' if warm_up else ''}: "
            f"{result.per_cpu_second:,.0f} records/CPU-s, {cpu:.2f} CPU-s in {seconds:.2f} s, "
            f"JIT {result.jit_share:.1%}, peak {peak:.0f} MiB; "
            f"start-up {start.cpu - cpu_before:.2f} CPU-s, "
            f"other processes {others:.1f} CPU-s"
        )
        return result
