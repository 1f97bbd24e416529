"""The program behind scripts/chaos, which describes the options."""

import argparse
import fcntl
import os
import signal
import sys
from pathlib import Path

import failover
import faults
import memory
from confluent_kafka import KafkaException
from rig import ROOT, open_rig
from schedule import Kind
from test_flights import EXAMPLE

# With the number of brokers. The faults come last, since their verdict is the last line.
PARTS = {"failover": (failover.run, 1), "memory": (memory.run, 1), "faults": (faults.run, 3)}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/chaos", add_help=False)
    parser.add_argument("part", nargs="?", choices=PARTS)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--faults", type=positive)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--flights", type=Path, default=EXAMPLE)
    parser.add_argument("--keys", type=positive)
    parser.add_argument("-X", dest="settings", type=setting, action="append", default=[])
    parser.add_argument("--dir", type=Path, default=ROOT / "build/chaos")
    options = parser.parse_args()
    if not options.flights.is_file():
        parser.error(f"there is no file {options.flights}")
    options.faults = options.faults or len(Kind) * (1 if options.short else 5)
    options.keys = options.keys or (50_000 if options.short else 1_000_000)
    options.dir = options.dir.resolve()
    return options


def lock(directory: Path) -> None:
    """Until the process ends. A second run would stop this one's cluster."""
    directory.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(directory, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"error: another run uses {directory}; choose another with --dir")


def passes(part: str, options: argparse.Namespace) -> bool:
    run, brokers = PARTS[part]
    print(f"== {part}")
    try:
        with open_rig(options.dir, part, brokers, dict(options.settings)) as rig:
            return run(rig, options)
    except (AssertionError, KafkaException) as error:
        print(f"error: {error}\n{part} FAILED; the logs are in {options.dir / part}")
        return False


def main() -> int:
    options = parse_options()
    lock(options.dir)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    results = [passes(part, options) for part in ([options.part] if options.part else PARTS)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
