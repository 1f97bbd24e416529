"""Joins of two tables, by their keys or by a foreign key."""

from typing import Any, NamedTuple

from .expressions import new_key
from .flow import Flow, InternalTopic
from .records import NO_ROW, Record, Row, key_bytes, same
from .tables import Table


def joined(kind, left, right):
    """The value of the result's row, or None if it has none."""
    has_left, has_right = left is not None, right is not None
    exists = {"inner": has_left and has_right, "left": has_left, "outer": has_left or has_right}
    return [left, right] if exists[kind] else None


class TableJoin(Table):
    def __init__(self, node, left, right):
        super().__init__(left.world)
        self.kind = node.get("type", "inner")
        self.has_store = "store" in node
        self.left, self.right = left, right
        for table in {"inner": (), "left": (left,), "outer": (left, right)}[self.kind]:
            table.request_old_values(insist=True)
        left.request_lookups()
        right.request_lookups()
        self.read(left, lambda record: self.process(record, right, self.pair))
        self.read(right, lambda record: self.process(record, left, lambda a, b: self.pair(b, a)))
        # For each key that a table behind both sides is updating, the timestamps that have come.
        self.under_way = {}
        for table in self.tables_of_sides() & left.upstream() & right.upstream():
            table.watchers.append(self.await_both_sides)

    def pair(self, left, right):
        return joined(self.kind, left, right)

    def process(self, record, other_table, pair):
        if not record.is_latest:
            return self.drop()
        if record.key in self.under_way:
            return self.under_way[record.key].append(record.ts)
        other = other_table.row(record.key)
        new, old = pair(record.value, other.value), pair(record.old, other.value)
        if other.value is None and new is None and old is None:
            return
        self.publish(record.but(value=new, old=old, ts=max(record.ts, other.ts)))

    def await_both_sides(self, record):
        key = record.key
        if key in self.under_way:
            return None
        old = self.row_of_sides(key).value
        self.under_way[key] = []

        def send_one_change():
            times, new = self.under_way.pop(key), self.row_of_sides(key)
            if times and (old is not None or new.value is not None):
                self.publish(Record(key, new.value, max(new.ts, *times), record.headers, old))

        return send_one_change

    def publish(self, update):
        if self.has_store:
            self.update(update)
        else:
            self.send(update)

    def row_of_sides(self, key):
        left, right = self.left.row(key), self.right.row(key)
        return Row(self.pair(left.value, right.value), max(left.ts, right.ts))

    def row(self, key, as_of=None):
        row = super().row(key) if self.has_store else self.row_of_sides(key)
        return NO_ROW if row.value is None else row

    def tables_of_sides(self):
        return self.left.tables_looked_up() | self.right.tables_looked_up()

    def tables_looked_up(self):
        return {self} if self.has_store else self.tables_of_sides()

    def request_old_values(self, insist):
        self.left.request_old_values(insist=True)
        self.right.request_old_values(insist=True)
        return True


class Request(NamedTuple):
    """Goes to a foreign key, from a left row."""

    left_key: Any
    left_value: Any
    subscribes: bool
    # "always", "never" or "if_found".
    reply: str


class Reply(NamedTuple):
    # Stands for the hash by which a stale reply is known.
    left_value: Any
    right_value: Any


class ForeignKeyJoin(Flow):
    """Sends the results as a stream, for a table to keep."""

    def __init__(self, node, left, right, request_topic, reply_topic):
        super().__init__(left.world)
        self.kind = node.get("type", "inner")
        self.on = node["on"]
        self.left, self.right = left, right
        # Left values, by foreign key and then by left key.
        self.subscribers = {}
        self.requests = InternalTopic(self.world, request_topic)
        self.replies = InternalTopic(self.world, reply_topic)
        for table in (left, right):
            table.request_old_values(insist=True)
            table.request_lookups()
        self.read(left, self.on_left_update)
        self.read(right, self.on_right_update)
        self.read(self.requests, self.on_request)
        self.read(self.replies, self.on_reply)

    def on_left_update(self, record):
        if not record.is_latest:
            return self.drop()
        if record.value is None and record.old is None:
            return
        old, new = (
            None if value is None else new_key(self.on, record.key, value)
            for value in (record.old, record.value)
        )

        def request(foreign_key, subscribes, reply):
            value = Request(record.key, record.value, subscribes, reply)
            self.requests.write(Record(foreign_key, value, record.ts, record.headers))

        moves = old is not None and old != new
        if self.kind == "inner" and new is None:
            if record.value is not None:
                self.drop()
            if moves:
                request(old, subscribes=False, reply="always")
            return
        if moves:
            request(old, subscribes=False, reply="never")
        request(
            new, subscribes=True, reply="always" if moves or self.kind == "left" else "if_found"
        )

    def on_request(self, record):
        request = record.value
        subscribers = self.subscribers.setdefault(record.key, {})
        subscribers.pop(request.left_key, None)
        if request.subscribes:
            subscribers[request.left_key] = request.left_value
        row = self.right.row(record.key) if record.key is not None else NO_ROW
        if request.reply == "always" or (request.reply == "if_found" and row.value is not None):
            reply = Reply(request.left_value, row.value if request.subscribes else None)
            ts = max(record.ts, row.ts)
            self.replies.write(Record(request.left_key, reply, ts, record.headers))

    def on_right_update(self, record):
        if not record.is_latest:
            return self.drop()
        subscribers = self.subscribers.get(record.key, {})
        for key in sorted(subscribers, key=key_bytes):
            reply = Reply(subscribers[key], record.value)
            self.replies.write(Record(key, reply, record.ts, record.headers))

    def on_reply(self, record):
        reply = record.value
        row = self.left.row(record.key).value
        result = joined(self.kind, *reply)
        if same(reply.left_value, row):
            self.send(record.but(value=result))
        elif result is None and self.kind == "inner":
            # No later reply need come. But one may have come already, so it is asked for again.
            self.send(record.but(value=None))
            if row is not None and new_key(self.on, record.key, row) is not None:
                self.on_left_update(record.but(value=row, old=None, is_latest=True))
        else:
            self.drop()
