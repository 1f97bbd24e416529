"""The pinned releases, each in the folder of its name."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
# For each, the logged stores whose layout on disk has changed since, and which today's build
# therefore rebuilds from their changelogs. It must take every other store from the disk.
REBUILT: dict[str, set[str]] = {"0.1.0": set()}
RELEASES = [FOLDER / name for name in REBUILT]
