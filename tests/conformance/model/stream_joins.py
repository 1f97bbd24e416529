"""Joins whose left side is a stream."""

from .expressions import new_key
from .flow import Flow
from .records import key_bytes

SHORTEST_SEGMENT = 60_000


class LookupJoin(Flow):
    """With a table or a global table."""

    def __init__(self, node, stream, table):
        super().__init__(stream.world)
        self.node = node
        self.table = table
        self.is_left = node.get("type") == "left"
        self.time = -1
        self.waiting = []
        table.request_lookups()
        self.read(stream, self.process)
        if self.is_left:
            self.want_null_keys()
        if "grace" in node:
            (versions,) = table.tables_looked_up()
            versions.watchers.append(lambda write: self.release(write.ts - versions.history - 1))

    def table_key(self, record):
        if "on" not in self.node:
            return record.key
        return new_key(self.node["on"], record.key, record.value)

    def process(self, record):
        if record.value is None or (self.table_key(record) is None and not self.is_left):
            self.drop()
        elif "grace" in self.node and record.key is not None:
            self.wait(record)
        else:
            self.join(record)

    def wait(self, record):
        self.time = max(self.time, record.ts)
        self.waiting.append(record)
        self.waiting.sort(key=lambda each: (each.ts, key_bytes(each.key)))
        self.release(self.time - self.node["grace"])

    def release(self, last_ts):
        while self.waiting and self.waiting[0].ts <= last_ts:
            self.join(self.waiting.pop(0))

    def join(self, record):
        found = self.table.row(self.table_key(record), as_of=record.ts).value
        if found is not None or self.is_left:
            self.send(record.but(value=[record.value, found]))


class Side:
    """One of the two streams of a windowed join."""

    def __init__(self, is_left, is_preserved, reach):
        self.is_left = is_left
        self.is_preserved = is_preserved
        # How much later than one of these records its partner can be.
        self.reach = reach
        self.records = []
        self.unmatched = []

    def pair(self, mine, theirs):
        return [mine, theirs] if self.is_left else [theirs, mine]

    def retained(self, kept_for):
        newest = max((record.ts for record in self.records), default=-1)
        kept = [record for record in self.records if record.ts >= newest - kept_for]
        return sorted(kept, key=lambda record: record.ts)

    def is_in_expired_segment(self, record, retention):
        length = max(retention // 2, SHORTEST_SEGMENT)
        segment_end = (record.ts // length + 1) * length
        return segment_end <= max(each.ts for each in self.records) - retention


class WindowedJoin(Flow):
    def __init__(self, node, left, right):
        super().__init__(left.world)
        window, kind = node["window"], node.get("type", "inner")
        self.grace = window.get("grace", 0)
        self.left = Side(True, kind != "inner", window.get("after", window["before"]))
        self.right = Side(False, kind == "outer", window["before"])
        shorter, longer = sorted((self.left.reach, self.right.reach))
        # How far behind the newest record of its side a record is still found.
        self.kept_for = max(shorter, 0) + longer + self.grace
        self.retention = self.kept_for + (1 if shorter < 0 else 0)
        self.time = -1
        self.read(left, lambda record: self.process(record, self.left, self.right))
        self.read(right, lambda record: self.process(record, self.right, self.left))
        if kind != "inner":
            self.want_null_keys()

    def process(self, record, side, other):
        self.time = max(self.time, record.ts)
        self.send_due()
        if record.value is None or (record.key is None and not side.is_preserved):
            self.drop()
        elif record.key is None:
            self.send_alone(record, side)
        else:
            self.match(record, side, other)
            side.records.append(record)
            if side.is_in_expired_segment(record, self.retention):
                self.drop()

    def match(self, record, side, other):
        partners = [
            each
            for each in other.retained(self.kept_for)
            if each.key == record.key and -other.reach <= each.ts - record.ts <= side.reach
        ]
        matched = {(each.key, each.ts) for each in partners}
        other.unmatched = [each for each in other.unmatched if (each.key, each.ts) not in matched]
        for partner in partners:
            pair = side.pair(record.value, partner.value)
            self.send(record.but(value=pair, ts=max(record.ts, partner.ts)))
        if side.is_preserved and not partners:
            if record.ts + side.reach + self.grace < self.time:
                self.send_alone(record, side)
            else:
                side.unmatched.append(record)

    def send_due(self):
        due = []
        for side in (self.right, self.left):
            oldest_open = self.time - side.reach - self.grace
            due += [(each, side) for each in side.unmatched if each.ts < oldest_open]
            side.unmatched = [each for each in side.unmatched if each.ts >= oldest_open]
        due.sort(key=lambda entry: (entry[0].ts, entry[1].is_left, key_bytes(entry[0].key)))
        for record, side in due:
            self.send_alone(record, side)

    def send_alone(self, record, side):
        self.send(record.but(value=side.pair(record.value, None)))
