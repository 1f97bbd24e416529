"""A mutant: a mistake, as edits to a copy of Weir's engine, and what must find it."""

from dataclasses import dataclass

from judges import Batch, Search


@dataclass(frozen=True)
class Edit:
    """Replaces the one place in engine/src/FILE that has `old`."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Mutant:
    name: str
    mistake: str
    edits: tuple[Edit, ...]
    judge: Search | Batch = Search()


def before(file: str, old: str, added: str) -> Edit:
    return Edit(file, old, added + old)
