"""Tables, and the ops that take one row at a time."""

from contextlib import contextmanager

from .expressions import evaluate, holds
from .flow import Flow
from .records import NO_ROW, Row


class Table(Flow):
    """A table that keeps its own rows.

    Every update here has its old value. Kafka Streams works them out only on request, which shows
    in whether a filter repeats tombstones. So the requests are modelled too.
    """

    is_versioned = False
    # How long after its end a window can still change. None if the keys have no closing windows.
    closes_after = None

    def __init__(self, world):
        super().__init__(world)
        self.rows = {}
        # Each gets an update before it is made, and may return what to do once it has been sent.
        self.watchers = []

    @contextmanager
    def changing(self, record):
        endings = [watcher(record) for watcher in self.watchers]
        yield
        for ending in filter(None, endings):
            ending()

    def tables_looked_up(self):
        """Those whose own rows answer a lookup here."""
        return {self}

    def row(self, key, as_of=None):
        return self.rows.get(key, NO_ROW)

    def store(self, record):
        """Returns the record as an update of the row that it replaced."""
        old = self.rows.pop(record.key, NO_ROW)
        if record.value is not None:
            self.rows[record.key] = Row(record.value, record.ts)
        return record.but(old=old.value, is_latest=True)

    def update(self, record):
        with self.changing(record):
            self.send(self.store(record))

    def request_old_values(self, insist):
        """Whether they are granted. Only one who insists can make a source keep a store."""
        return True

    def request_lookups(self):
        pass


class SourceTable(Table):
    """The last value of each key in a stream."""

    def __init__(self, node, stream):
        super().__init__(stream.world)
        self.has_store = "store" in node
        self.read(stream, self.process)

    def process(self, record):
        if record.key is None:
            self.drop()
        else:
            self.update(record)

    def request_old_values(self, insist):
        self.has_store |= insist
        return self.has_store

    def request_lookups(self):
        self.has_store = True


class GlobalTable(SourceTable):
    pass


class VersionedTable(SourceTable):
    is_versioned = True

    def __init__(self, node, stream):
        super().__init__(node, stream)
        self.has_store = True
        self.history = node["history"]
        self.time = -1
        # By key, then by timestamp. Tombstones are versions too.
        self.versions = {}

    def update(self, record):
        with self.changing(record):
            self.add_version(record)

    def add_version(self, record):
        if record.ts < self.time - self.history:
            return self.drop()
        self.time = max(self.time, record.ts)
        old = self.row(record.key).value
        versions = self.versions.setdefault(record.key, {})
        versions[record.ts] = record.value
        self.send(record.but(old=old, is_latest=record.ts == max(versions)))

    def row(self, key, as_of=None):
        versions = self.versions.get(key, {})
        times = sorted(versions)
        if as_of is not None:
            is_in_history = as_of >= self.time - self.history
            times = [ts for ts in (times if is_in_history else times[-1:]) if ts <= as_of]
        if not times or versions[times[-1]] is None:
            return NO_ROW
        return Row(versions[times[-1]], times[-1])


class MappedTable(Table):
    """map_values. With no store it is a view of its parent."""

    def __init__(self, node, parent):
        super().__init__(parent.world)
        self.node = node
        self.parent = parent
        self.has_store = "store" in node
        self.is_versioned = parent.is_versioned and not self.has_store
        self.closes_after = parent.closes_after
        self.sends_old_values = False
        self.read(parent, self.process)

    def compute(self, key, value):
        return evaluate(self.node["value"], key, value)

    def mapped(self, key, value):
        return None if value is None else self.compute(key, value)

    def process(self, record):
        key = record.key
        update = record.but(value=self.mapped(key, record.value), old=self.mapped(key, record.old))
        if self.has_store and not record.is_latest:
            return self.drop()
        with self.changing(record):
            if self.has_store:
                update = self.store(update)
            if self.is_worth_sending(update):
                self.send(update)

    def tables_looked_up(self):
        return {self} if self.has_store else self.parent.tables_looked_up()

    def is_worth_sending(self, update):
        return True

    def row(self, key, as_of=None):
        if self.has_store:
            return super().row(key)
        row = self.parent.row(key, as_of)
        value = self.mapped(key, row.value)
        return NO_ROW if value is None else Row(value, row.ts)

    def request_old_values(self, insist):
        self.sends_old_values |= self.has_store or self.parent.request_old_values(insist)
        return self.sends_old_values

    def request_lookups(self):
        if not self.has_store:
            self.parent.request_lookups()


class FilteredTable(MappedTable):
    def __init__(self, node, parent):
        super().__init__(node, parent)
        self.sends_old_values = parent.request_old_values(insist=False)

    def compute(self, key, value):
        return value if holds(self.node["where"], key, value) else None

    def is_worth_sending(self, update):
        deletes_nothing = self.sends_old_values and update.value is None and update.old is None
        # In a versioned table even that tombstone is a version.
        return not deletes_nothing or self.parent.is_versioned
