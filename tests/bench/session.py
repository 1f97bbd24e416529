"""What the measurements of one call share: its options, a scratch directory and a broker."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import machine
from figures import Row
from programs import ROOT, binary, output_of

QUICK_DIVISOR = 50
PATIENCE_SECONDS = 10


@dataclass
class Session:
    runs: int
    quick: bool
    weir_only: bool
    prefixes: Sequence[str]
    cleanup: ExitStack = field(default_factory=ExitStack)

    def wants(self, *names: str) -> bool:
        """Whether any of these rows was asked for."""
        return not self.prefixes or any(name.startswith(tuple(self.prefixes)) for name in names)

    def scaled(self, count: int) -> int:
        return count // QUICK_DIVISOR if self.quick else count

    def seconds(self, full: float) -> float:
        return full / 10 if self.quick else full

    def await_quiet(self) -> None:
        machine.await_quiet(self.seconds(PATIENCE_SECONDS))

    @cached_property
    def scratch(self) -> Path:
        """Beside the build, since the system's temporary directory may be in memory."""
        directory = tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build")
        return Path(self.cleanup.enter_context(directory))

    @cached_property
    def brokers(self) -> str:
        if running := os.environ.get("WEIR_BENCH_BROKERS"):
            return running
        home = f"WEIR_KAFKA_DIR={self.scratch / 'kafka'}"
        kafka = ["env", home, ROOT / "scripts" / "kafka"]
        self.cleanup.callback(output_of, [*kafka, "stop"])
        return output_of([*kafka, "start"]).splitlines()[-1]

    def tool(self, *arguments: str | int) -> str:
        """tool/main.cpp lists the commands."""
        return output_of([binary("bench_tool"), self.brokers, *arguments])


@dataclass(frozen=True)
class Benchmark:
    """Rows that come from the same runs."""

    names: Sequence[str]
    targets: Sequence[str]
    measure: Callable[[Session], Iterable[Row]]
