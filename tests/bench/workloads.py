"""The sizes of the production workloads, and the topics that a run of one needs."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace

from application import Settings
from session import Session

TARGETS = ("bench_application", "bench_tool", "bench_watcher")


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: str
    records: int
    keys: int
    # The dataset of a second input, which has `keys` records.
    table: str | None = None
    has_state: bool = True

    def sized_for(self, session: Session) -> "Workload":
        return replace(self, records=session.scaled(self.records), keys=session.scaled(self.keys))

    @property
    def all_records(self) -> int:
        return self.records + (self.keys if self.table else 0)

    def expected(self, session: Session) -> str:
        return session.tool("expect", self.name, self.records, self.keys)

    def provide_input(self, session: Session) -> Settings:
        return {"bench.input": _provide(session, self.dataset, self.records, self.keys)}

    def provide_table(self, session: Session) -> Settings:
        if not self.table:
            return {}
        return {"bench.table": _provide(session, self.table, self.keys, self.keys)}


STATELESS = Workload("stateless", "events", 5_000_000, 100_000, has_state=False)
WORD_COUNT = Workload("word-count", "lines", 300_000, 50_000)
WINDOWED = Workload("windowed", "events", 1_500_000, 1_000_000)
JOIN = Workload("join", "events", 1_000_000, 250_000, table="rows")
NEXMARK = (
    Workload("nexmark/q3", "auctions", 1_200_000, 400_000, table="persons"),
    Workload("nexmark/q5", "bids", 600_000, 0),
    Workload("nexmark/q7", "bids", 1_500_000, 0),
    Workload("nexmark/q8", "auctions", 450_000, 150_000, table="persons"),
    Workload("nexmark/q11", "bids", 600_000, 0),
)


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
            "bench.calls": workload.records,
            **own,
        }
    finally:
        shutil.rmtree(state, ignore_errors=True)
        session.tool("delete", name)


def results_of(session: Session, job: Settings) -> str:
    return session.tool("digest", str(job["bench.workload"]), str(job["bench.output"]))
