"""Finds, builds and runs the programs that the harness needs."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from figures import BenchError

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build" / "release"
LIMIT_SECONDS = 300

# The serial collector spends the least CPU on two cores. The heap is not touched before it is used.
SMALL_HEAP = "-XX:+UseSerialGC -Xms192m -Xmx192m -Xmn64m"
LARGE_HEAP = "-XX:+UseSerialGC -Xms1g -Xmx1g -Xmn768m"

Command = Sequence[str | Path | int | float]


def note(text: str) -> None:
    print(f"  {text}", file=sys.stderr, flush=True)


def build(targets: Sequence[str]) -> None:
    if subprocess.run([ROOT / "scripts" / "build", *targets], stdout=sys.stderr).returncode:
        raise BenchError(f"could not build {' '.join(targets)}")


def binary(name: str) -> Path:
    return BUILD / "bin" / name


def weir_command(name: str) -> Command:
    return [*shlex.split(os.environ.get("WEIR_BENCH_PREFIX", "")), binary(name)]


def prepared(launcher: Path) -> Path:
    """Runs it with no arguments and no time limit, since it may have to download and build."""
    if subprocess.run([launcher]).returncode:
        raise BenchError(f"could not get what {launcher.relative_to(ROOT)} needs")
    return launcher


def java_command(main_class: str, *properties: str, heap: str = SMALL_HEAP) -> Command:
    launcher = prepared(HERE / "java" / "launch")
    options = shlex.split(os.environ.get("WEIR_BENCH_JAVA_OPTIONS", heap))
    return [launcher, *options, *properties, main_class]


def spawn(command: Command, stdin: int = subprocess.DEVNULL) -> subprocess.Popen[str]:
    """In a process group of its own, so that kill() also reaches what runs under a profiler."""
    words = [str(word) for word in command]
    try:
        return subprocess.Popen(
            words, stdin=stdin, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from None


def kill(process: subprocess.Popen[str]) -> None:
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def output_of(command: Command) -> str:
    process = spawn(command)
    described = shlex.join(str(word) for word in command)
    try:
        output, _ = process.communicate(timeout=LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        raise BenchError(f"no end after {LIMIT_SECONDS} s: {described}") from None
    finally:
        kill(process)
    if process.returncode:
        raise BenchError(f"status {process.returncode} from {described}\n{output[-2000:]}")
    return output.strip()
