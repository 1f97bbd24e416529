"""Aggregates with no window."""

from .expressions import new_key
from .flow import InternalTopic
from .folds import Fold
from .tables import Table


class Aggregate(Table):
    def __init__(self, node, flow):
        super().__init__(flow.world)
        self.fold = Fold(node)
        self.read(flow, self.process)

    def process(self, record):
        if record.key is None or record.value is None:
            return self.drop()
        row = self.row(record.key)
        value = self.fold.add(row.value, record.key, record.value)
        self.update(record.but(value=value, ts=max(record.ts, row.ts)))


class Regrouping(InternalTopic):
    """Moves a table's old and new values to their groups."""

    def __init__(self, node, table, topic):
        super().__init__(table.world, topic)
        self.by = node["by"]
        table.request_old_values(insist=True)
        self.read(table, self.process)

    def process(self, record):
        if not record.is_latest:
            return
        leaves, joins = (
            None if value is None else new_key(self.by, record.key, value)
            for value in (record.old, record.value)
        )
        if leaves == joins:
            moves = [record.but(key=joins)]
        else:
            moves = [record.but(key=leaves, value=None), record.but(key=joins, old=None)]
        for move in moves:
            if move.key is not None:
                self.write(move)


class TableAggregate(Aggregate):
    def process(self, record):
        value, ts = self.row(record.key)
        if record.old is not None and value is not None:
            value = self.fold.subtract(value, record.key, record.old)
        if record.value is not None:
            value = self.fold.add(value, record.key, record.value)
        self.update(record.but(value=value, ts=max(record.ts, ts)))
