"""The sizes of the production workloads, and the topics that a run of one needs."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace

from application import Settings
from session import Session

TARGETS = ("bench_application", "bench_tool")


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: str
    records: int
    keys: int
    # Of the last function, for each input record.
    calls: int = 1
    has_table: bool = False

    def sized_for(self, session: Session) -> "Workload":
        return replace(self, records=session.scaled(self.records), keys=session.scaled(self.keys))

    @property
    def all_records(self) -> int:
        return self.records + (self.keys if self.has_table else 0)

    def expected(self, session: Session) -> str:
        return session.tool("expect", self.name, self.records, self.keys)

    def provide_input(self, session: Session) -> Settings:
        return {"bench.input": _provide(session, self.dataset, self.records, self.keys)}

    def provide_table(self, session: Session) -> Settings:
        if not self.has_table:
            return {}
        return {"bench.table": _provide(session, "rows", self.keys, self.keys)}


STATELESS = Workload("stateless", "events", 5_000_000, 100_000)
WORD_COUNT = Workload("word-count", "lines", 300_000, 50_000, calls=10)
WINDOWED = Workload("windowed", "events", 1_500_000, 1_000_000)
JOIN = Workload("join", "events", 1_000_000, 250_000, has_table=True)


def _provide(session: Session, dataset: str, records: int, keys: int) -> str:
    topic = f"bench-input-{dataset}-{records}-{keys}"
    session.tool("provide", topic, dataset, records, keys)
    return topic


@contextlib.contextmanager
def fresh_job(session: Session, workload: Workload, *topics: str) -> Iterator[Settings]:
    """A new application, with an empty output and any other `topics`. It leaves nothing behind."""
    name = f"bench-run-{secrets.token_hex(4)}"
    own = {f"bench.{topic}": f"{name}-{topic}" for topic in ("output", *topics)}
    state = session.scratch / name
    try:
        session.tool("create", *own.values())
        yield {
            "application.id": name,
            "bootstrap.servers": session.brokers,
            "state.dir": state,
            "bench.workload": workload.name,
            "bench.calls": workload.records * workload.calls,
            **own,
        }
    finally:
        shutil.rmtree(state, ignore_errors=True)
        session.tool("delete", name)


def results_of(session: Session, job: Settings) -> str:
    return session.tool("digest", str(job["bench.workload"]), str(job["bench.output"]))
