"""What else the machine does, which is the main cause of a wide spread."""

import os
import time
from pathlib import Path

from programs import note

SAMPLE_SECONDS = 0.5
QUIET_CORES = 0.2


def busy_seconds_in(stat: str) -> float:
    """Of all cores, from the text of /proc/stat. Time that the hypervisor took counts as busy."""
    user, nice, system, _, _, irq, softirq, steal = map(int, stat.split()[1:9])
    return (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK")


def busy_seconds() -> float:
    return busy_seconds_in(Path("/proc/stat").read_text())


def await_quiet(patience_seconds: float) -> None:
    """Lets the kernel write out earlier logs, and the broker and the JIT compilers finish."""
    os.sync()
    deadline = time.monotonic() + patience_seconds
    while True:
        before = busy_seconds()
        time.sleep(SAMPLE_SECONDS)
        cores = (busy_seconds() - before) / SAMPLE_SECONDS
        if cores < QUIET_CORES:
            return
        if time.monotonic() > deadline:
            note(f"warning: the machine stays busy, with {cores:.1f} cores in use")
            return
