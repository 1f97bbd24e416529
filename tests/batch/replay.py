"""Runs scenarios through `weir replay`, many to a process."""

import json
import subprocess
import tempfile
from pathlib import Path

from relations import Json


def replay_files(weir: str, files: list[Path], *flags: str) -> dict[str, Json]:
    command = [weir, "replay", "--json", *flags, *map(str, files)]
    try:
        output = subprocess.run(command, capture_output=True, timeout=60 + len(files)).stdout
    except subprocess.TimeoutExpired as hung:
        output = hung.stdout or b""
    # After the last line end is nothing, or what a crash cut short.
    return {line["file"]: line for line in map(json.loads, output.split(b"\n")[:-1])}


def replay(weir: str, scenarios: list[Json]) -> list[Json]:
    """A line of `weir replay --json` for each."""
    with tempfile.TemporaryDirectory(prefix="weir-batch-") as folder:
        files = [Path(folder, f"{number:06}.json") for number in range(len(scenarios))]
        for file, scenario in zip(files, scenarios, strict=True):
            file.write_text(json.dumps(scenario))
        lines = replay_files(weir, files, "--no-fork") if files else {}
        # A crash or a hang takes the files after it along, so each of those gets its own process.
        for file in files:
            if str(file) not in lines:
                lines.update(replay_files(weir, [file]))
        silent = {"passed": False, "property": "crash", "message": "weir replay gave no result"}
        return [lines.get(str(file), silent) for file in files]
