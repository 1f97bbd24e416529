"""Windowed aggregates. No row is ever thrown away; retention only hides it from later records."""

from typing import NamedTuple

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
        self.last_headers = {}

    def process(self, record):
        if record.key is None or (record.value is None and not self.takes_null_values):
            return self.drop()
        were_open = [window for window in self.rows if self.is_open(window.end)]
        self.time = max(self.time, record.ts)
        self.add(record)
        if self.emits_on_close:
            self.send_closed(were_open)

    def send_closed(self, windows):
        closed = [each for each in windows if each in self.rows and not self.is_open(each.end)]
        for window in sorted(closed, key=lambda each: (each.end, each.start, key_bytes(each.key))):
            self.send(Record(window, *self.rows[window], self.last_headers[window]))

    def is_open(self, end):
        return self.time < end + self.closes_after

    def retention(self, least):
        """A window that includes its end is needed for 1 ms more than the least retention."""
        return max(self.window.get("retention", 0), least + 1)

    def put(self, window, row, headers):
        self.last_headers[window] = headers
        update = self.store(Record(window, *row, headers))
        if not self.emits_on_close:
            self.send(update)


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
            if not self.is_open(window.end):
                self.drop()
                continue
            row = self.row(window)
            value = self.fold.add(row.value, record.key, record.value)
            self.put(window, Row(value, max(row.ts, record.ts)), record.headers)


class SessionAggregate(WindowedAggregate):
    def __init__(self, node, stream):
        super().__init__(node, stream)
        # Also those whose aggregate is null, which have no row.
        self.sessions = set()

    @property
    def closes_after(self):
        return self.window["gap"] + self.grace + 1

    def add(self, record):
        gap, ts = self.window["gap"], record.ts
        expired = self.time - self.retention(gap + self.grace)
        near = sorted(
            each
            for each in self.sessions
            if each.key == record.key
            and each.end > expired
            and each.start - gap <= ts <= each.end + gap
        )
        times = [ts, *(time for session in near for time in (session.start, session.end))]
        merged = Windowed(record.key, min(times), max(times), is_session=True)
        if not self.is_open(merged.end):
            return self.drop()
        self.sessions = self.sessions - set(near) | {merged}
        value = None
        for session in near:
            if session in self.rows:
                value = self.fold.merge(value, self.rows[session].value)
                if merged.start != merged.end:
                    self.put(session, Row(None, session.end), headers=())
        value = self.fold.add(value, record.key, record.value)
        self.put(merged, Row(value, merged.end), headers=())


class Made(NamedTuple):
    """A sliding window that exists."""

    latest_ts: int
    # Only late records have called for it, so it is not sent.
    is_withheld: bool


class SlidingAggregate(WindowedAggregate):
    """A record at t has a left window that ends at t, and a right one that starts at t + 1.

    A window's value is worked out again from all the records within its bounds. The rest decides
    which windows there are, the order of their updates, and the drops of a late record.
    """

    takes_null_values = False

    def __init__(self, node, stream):
        super().__init__(node, stream)
        self.size = self.window["size"]
        self.records = []
        # By key, then by start.
        self.made = {}
        self.latest_start = -1

    @property
    def closes_after(self):
        return self.grace + 1

    def add(self, record):
        ts, left = record.ts, max(0, record.ts - self.size)
        if not self.is_open(ts + self.size):
            return self.drop()
        self.records.append(record)
        made = self.made.setdefault(record.key, {})
        expired = self.latest_start - self.retention(2 * self.size + self.grace)
        first = max(expired + 1, left - self.size)
        near = {start: made[start] for start in sorted(made) if first <= start <= ts + 1}
        is_late = not self.is_open(left + self.size)
        (self.add_early if ts < self.size else self.add_later)(record, near, is_late)
        first_open = self.time - self.grace - self.size
        if is_late and first_open not in made:
            self.refresh(first_open, record, is_withheld=True)

    def add_early(self, record, near, is_late):
        """Before one size has passed, all records share the left window that starts at 0."""
        for start in near:
            if 0 < start <= record.ts:
                self.refresh(start, record, is_late and near[start].is_withheld)
        self.open_right_window(record, near)
        self.open_window_after_previous(record, near, is_late)
        self.refresh(0, record)

    def add_later(self, record, near, is_late):
        left = record.ts - self.size
        for start in reversed(near):
            if left <= start <= record.ts:
                self.refresh(start, record, is_late and near[start].is_withheld)
        if near.get(left) == Made(record.ts, is_withheld=False):
            # An earlier record with this timestamp has had its chance to open windows.
            return
        self.open_window_after_previous(record, near, is_late)
        if left not in near or (is_late and near[left].is_withheld):
            self.refresh(left, record)
        self.open_right_window(record, near)

    def open_window_after_previous(self, record, near, is_late):
        earlier = [each for each in near.values() if each.latest_ts < record.ts]
        if previous := max(earlier, key=lambda each: each.latest_ts, default=None):
            start = previous.latest_ts + 1
            if start not in near and start + self.size >= record.ts:
                self.refresh(start, record, is_late and previous.is_withheld)

    def open_right_window(self, record, near):
        start = record.ts + 1
        row = self.content(record.key, start)
        if start in near or row == NO_ROW:
            return
        is_withheld = all(each.is_withheld for each in near.values() if each.latest_ts >= start)
        self.note(record.key, start, Made(row.ts, is_withheld))
        if not is_withheld and row.value is not None:
            self.put(Windowed(record.key, start, start + self.size), row, record.headers)

    def refresh(self, start, record, is_withheld=False):
        if self.is_open(start + self.size):
            row = self.content(record.key, start)
            self.note(record.key, start, Made(row.ts, is_withheld))
            if not is_withheld:
                self.put(Windowed(record.key, start, start + self.size), row, record.headers)
        elif not is_withheld:
            self.drop()

    def note(self, key, start, made):
        self.made[key][start] = made
        self.latest_start = max(self.latest_start, start)

    def content(self, key, start):
        row = NO_ROW
        for each in self.records:
            if each.key == key and start <= each.ts <= start + self.size:
                row = Row(self.fold.add(row.value, key, each.value), max(row.ts, each.ts))
        return row


AGGREGATES_BY_WINDOW = {
    "tumbling": HoppingAggregate,
    "hopping": HoppingAggregate,
    "session": SessionAggregate,
    "sliding": SlidingAggregate,
}
