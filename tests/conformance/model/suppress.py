"""Holds a table's updates back."""

from math import inf
from typing import Any, NamedTuple

from .flow import Stopped
from .records import NO_ROW, Record, Row, key_bytes
from .tables import Table


class Held(NamedTuple):
    due: int
    # The row's value before the first update that is held.
    prior: Any
    last_update: Record


class Suppress(Table):
    def __init__(self, node, parent):
        super().__init__(parent.world)
        self.node = node
        self.parent = parent
        self.closes_after = parent.closes_after
        self.is_final = node["until"] == "window_closes"
        self.time = -1
        self.held = {}
        parent.request_old_values(insist=True)
        self.read(parent, self.process)

    def due(self, record):
        if self.is_final:
            return record.key.end + self.closes_after
        return record.ts + self.node["wait"]

    def process(self, record):
        self.time = max(self.time, record.ts)
        first = self.held.get(record.key, Held(self.due(record), record.old, record))
        self.held[record.key] = first._replace(last_update=record)
        for key in sorted(self.held, key=lambda key: (self.held[key].due, key_bytes(key))):
            if self.held[key].due <= self.time and not self.awaits_update(key):
                self.release(key)
            elif len(self.held) > self.node.get("max_records", inf):
                if self.is_final or self.node.get("when_full") == "shut_down":
                    raise Stopped("a suppress buffer is full")
                self.release(key)

    def awaits_update(self, key):
        """Whether a time limit upstream still holds a later update of this window."""
        if not self.is_final or self.held[key].last_update.value is None:
            return False
        table = self
        while table := getattr(table, "parent", None):
            if isinstance(table, Suppress) and not table.is_final and key in table.held:
                return True
        return False

    def release(self, key):
        held = self.held[key]
        update = held.last_update.but(old=held.prior)
        with self.changing(update):
            del self.held[key]
            # Nobody has seen a final result that is deleted.
            if update.value is not None or not self.is_final:
                self.send(update)

    def tables_looked_up(self):
        return {self} | self.parent.tables_looked_up()

    def row(self, key, as_of=None):
        if key not in self.held:
            return self.parent.row(key)
        # The buffer does not keep the prior value's timestamp.
        return Row(self.held[key].prior, NO_ROW.ts)

    def request_lookups(self):
        self.parent.request_lookups()
