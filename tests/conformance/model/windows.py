"""Windowed aggregates. No row is ever thrown away; retention only hides it from later records."""

from .aggregates import Aggregate
from .records import NO_ROW, Record, Row, Windowed, key_bytes


class WindowedAggregate(Aggregate):
    takes_null_values = True

    def __init__(self, node, stream):
        super().__init__(node, stream)
        self.window = node["window"]
        self.grace = self.window.get("grace", 0)
        self.emits_on_close = node.get("emit") == "on_close"
        self.time = -1
        # The latest time under which a window was stored.
        self.store_time = -1

    def process(self, record):
        if record.key is None or (record.value is None and not self.takes_null_values):
            return self.drop()
        were_open = [window for window in self.rows if self.is_open(window.end)]
        self.time = max(self.time, record.ts)
        self.add(record)
        if self.emits_on_close:
            self.send_closed(were_open, record.headers)

    def send_closed(self, windows, headers):
        closed = [each for each in windows if each in self.rows and not self.is_open(each.end)]
        for window in sorted(closed, key=lambda each: (each.end, each.start, key_bytes(each.key))):
            self.send(Record(window, *self.rows[window], headers))

    def is_open(self, end):
        return self.time < end + self.closes_after

    def stored_under(self, window):
        return window.start

    def retained(self, key, retention):
        """The windows of `key` that a record can still find, with their rows, earliest first."""
        oldest = self.store_time - retention + 1
        mine = (each for each in self.rows if each.key == key)
        return {each: self.rows[each] for each in sorted(mine) if self.stored_under(each) >= oldest}

    def put(self, window, row, headers):
        self.store_time = max(self.store_time, self.stored_under(window))
        update = self.store(Record(window, *row, headers))
        if not self.emits_on_close:
            self.send(update)

    def add_to(self, window, row, record):
        if not self.is_open(window.end):
            return self.drop()
        value = self.fold.add(row.value, record.key, record.value)
        self.put(window, Row(value, max(row.ts, record.ts)), record.headers)


class HoppingAggregate(WindowedAggregate):
    @property
    def closes_after(self):
        return self.grace

    def add(self, record):
        size = self.window["size"]
        advance = self.window.get("advance", size)
        last_start = record.ts - record.ts % advance
        for start in reversed(range(last_start, max(record.ts - size, -1), -advance)):
            window = Windowed(record.key, start, start + size)
            self.add_to(window, self.row(window), record)


class SessionAggregate(WindowedAggregate):
    @property
    def closes_after(self):
        return self.window["gap"] + self.grace + 1

    def stored_under(self, window):
        return window.end

    def add(self, record):
        gap, ts = self.window["gap"], record.ts
        retention = self.window.get("retention", gap + self.grace)
        near = {
            session: row
            for session, row in self.retained(record.key, retention).items()
            if session.start - gap <= ts <= session.end + gap
        }
        times = [ts, *(time for session in near for time in (session.start, session.end))]
        merged = Windowed(record.key, min(times), max(times), is_session=True)
        if not self.is_open(merged.end):
            return self.drop()
        if merged not in near:
            # An expired session with the same bounds is no old value.
            self.rows.pop(merged, None)
        value = None
        for session, row in near.items():
            value = self.fold.merge(value, row.value)
            if merged.start != merged.end:
                self.put(session, Row(None, session.end), headers=())
        value = self.fold.add(value, record.key, record.value)
        self.put(merged, Row(value, merged.end), headers=())


class SlidingAggregate(WindowedAggregate):
    """A record at t has a left window that ends at t, and a right one that starts at t + 1.

    New windows are made from their neighbours, not from the records. That shows once a record has
    come too late for some of its windows.
    """

    takes_null_values = False

    @property
    def closes_after(self):
        return self.grace + 1

    def add(self, record):
        size, ts = self.window["size"], record.ts
        if not self.is_open(ts + size):
            return self.drop()
        retention = self.window.get("retention", 2 * size + self.grace)
        # Kafka Streams' window store for emit on close shows them a millisecond longer.
        retained = self.retained(record.key, retention + 1 if self.emits_on_close else retention)
        near = {each.start: row for each, row in retained.items() if each.start >= ts - 2 * size}
        left = max(0, ts - size)
        # The other windows that hold the record, earliest first.
        inner = [start for start in near if left < start <= ts]
        if ts < size:
            self.add_early(record, near, inner)
        else:
            self.add_later(record, near, inner)

    def add_early(self, record, near, inner):
        """Before one size has passed, all records share the left window that starts at 0."""
        first = near.get(0, NO_ROW)
        for start in inner:
            self.add_at(start, near[start], record)
        self.open_right_window(record, near, near[inner[-1]] if inner else first)
        if first.ts < record.ts:
            self.open_window_after(first, record, near)
        self.add_at(0, first, record)

    def add_later(self, record, near, inner):
        left = record.ts - self.window["size"]
        for start in reversed(inner):
            self.add_at(start, near[start], record)
        if left in near:
            self.add_at(left, near[left], record)
            if near[left].ts == record.ts:
                # An earlier record with this timestamp has had its chance to open windows.
                return
        # Kafka Streams prefers an earlier window, even one that closed before the previous record.
        earlier = [row for start, row in near.items() if start < left]
        previous = earlier[-1] if earlier else near.get(left, NO_ROW)
        self.open_window_after(previous, record, near)
        if left not in near:
            self.add_at(left, previous if previous.ts >= left else NO_ROW, record)
        self.open_right_window(record, near, near[inner[-1]] if inner else NO_ROW)

    def open_window_after(self, previous, record, near):
        """The right window of the last record in `previous`, if this record is the first in it."""
        start = previous.ts + 1
        reaches_record = start + self.window["size"] >= record.ts
        if previous != NO_ROW and start not in near and reaches_record:
            self.add_at(start, NO_ROW, record)

    def open_right_window(self, record, near, later):
        start = record.ts + 1
        if start not in near and later.ts >= start:
            self.put(self.window_at(start, record), later, record.headers)

    def add_at(self, start, row, record):
        self.add_to(self.window_at(start, record), row, record)

    def window_at(self, start, record):
        return Windowed(record.key, start, start + self.window["size"])


AGGREGATES_BY_WINDOW = {
    "tumbling": HoppingAggregate,
    "hopping": HoppingAggregate,
    "session": SessionAggregate,
    "sliding": SlidingAggregate,
}
