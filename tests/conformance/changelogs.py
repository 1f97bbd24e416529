"""The rules for changelog records that only Weir writes, as docs/formats.md gives them.

Each translates those records alone, and raises Malformed for one that fails its checks.
"""

import re
import struct
from base64 import b64decode, b64encode
from io import BytesIO

from comparison import show_record
from forks import stores_of

PAST_VERSION = b"\xffweir.past.version\xff"
FULL_ROW = 32


class Malformed(Exception):
    pass


def require(holds, record, fault):
    if not holds:
        raise Malformed(f"Weir has {show_record(record)}, {fault}")


def text(data):
    return b64encode(data).decode()


def changed(outcome, topic, change, *arguments):
    try:
        records = list(change(outcome["topics"].get(topic, []), *arguments))
    except Malformed as error:
        raise Malformed(f"topic '{topic}': {error}") from None
    return outcome | {"topics": outcome["topics"] | {topic: records}}


def past_versions(case, kafka, weir):
    for node in case["topology"]:
        if "history" in node:
            topic = f"app-{node.get('store', node['topic'] + '-versions')}-changelog"
            kafka = changed(kafka, topic, with_past_versions, node["history"])
            weir = changed(weir, topic, without_forgetting, node["history"])
    return kafka, weir


def with_past_versions(writes, history):
    """Kafka Streams logs every write under its key, from which Weir's records follow."""
    time, latest = 0, {}
    for write in writes:
        if write["ts"] < time - history:
            continue
        time = max(time, write["ts"])
        row = latest.get(write["key"], write)
        is_outdated = write["ts"] < row["ts"]
        if row["ts"] < write["ts"] and row["value"] is not None:
            yield as_past_version(row) | {"step": write["step"]}
        if not is_outdated:
            latest[write["key"]] = write
            yield write
        if is_outdated or write["value"] is None:
            yield as_past_version(write)


def as_past_version(write):
    key = PAST_VERSION + struct.pack(">q", write["ts"]) + b64decode(write["key"])
    value = b"\0" if write["value"] is None else b"\1" + b64decode(write["value"])
    return write | {"key": text(key), "value": text(value)}


def without_forgetting(records, history):
    """Leaves out the tombstones of past versions that no lookup within the history can find."""
    time, written, past = 0, set(), {}
    for record in records:
        key, ts = b64decode(record["key"]), record["ts"]
        time = max(time, ts)
        if key.startswith(PAST_VERSION):
            key = key.removeprefix(PAST_VERSION)
            key, ts = key[8:], int.from_bytes(key[:8])
            value, past[key, ts] = past.get((key, ts)), record["value"]
            if record["value"] is None:
                require(value is not None, record, "which forgets a version that is not there")
                is_replaced = any(k == key and ts < t <= time - history for k, t in written)
                is_old_delete = value == text(b"\0") and ts < time - history
                require(is_replaced or is_old_delete, record, "which forgets a version too soon")
                continue
        written.add((key, ts))
        yield record


def unmatched_lists(_, kafka, weir):
    for topic in kafka["internal_topics"]:
        if re.search(r"(OUTERSHARED-\d+|-shared-join)-store-changelog$", topic):
            weir = changed(weir, topic, as_plain_lists)
    return kafka, weir


def as_plain_lists(records):
    """Joins the rows of each list, and leaves out their headers."""
    lists = {}
    for record in records:
        key, number = b64decode(record["key"]), 0
        if key[8] & 2:
            number = int.from_bytes(key[9:13])
            key = key[:8] + bytes([key[8] & 1]) + key[13:]
        rows = lists.setdefault(key, {})
        if record["value"] is None:
            require(rows.pop(number, None), record, "which deletes a row that is not there")
            if number == 0:
                yield record
            continue
        rows[number] = unmatched_items(b64decode(record["value"]))
        require(0 < len(rows[number]) <= FULL_ROW, record, "which is no row of unmatched records")
        are_full = all(len(rows.get(each, ())) == FULL_ROW for each in range(number))
        require(are_full, record, "but the rows before it are not full")
        items = [item for each in sorted(rows) for item in rows[each]]
        value = struct.pack(">bi", 1, len(items)) + b"".join(items)
        yield record | {"key": text(key), "value": text(value)}
    for key, rows in lists.items():
        if rows and 0 not in rows:
            raise Malformed(f"Weir has deleted only part of the list {key!r}")


def unmatched_items(value):
    """Each with its length. None at all if what follows them is not their headers."""
    data = BytesIO(value)

    def count():
        return struct.unpack(">i", data.read(4))[0]

    def blob():
        length = count()
        size = max(length, 0)
        return struct.pack(">i", length) + struct.unpack(f"{size}s", data.read(size))[0]

    try:
        if data.read(1) != b"\1":
            return []
        items = [blob() for _ in range(count())]
        if data.tell() == len(value):
            return items
        headers = [blob() + blob() for _ in items for _ in range(count())]
    except struct.error:
        return []
    return items if headers and data.tell() == len(value) else []


def private_windows(_, kafka, weir):
    # A node's first fork comes first, and leaves no private row for its second.
    for fork in (fork for fork in kafka["forks"] if fork["window"] != "none"):
        for store in stores_of(kafka["describe"], fork["node"]):
            weir = changed(weir, f"app-{store}-changelog", without_private_rows, fork)
    return kafka, weir


def without_private_rows(records, fork):
    for record in records:
        key, value = b64decode(record["key"]), b64decode(record["value"] or "")
        if fork["window"] == "sliding":
            time, sequence = struct.unpack(">qi", key[-12:])
            # Only a withheld window, with the bit 1, can have an aggregate, with the bit 2.
            is_sound = sequence == 0 and re.fullmatch(b"(?s)\0|\1|\3.+", value)
        else:
            time, start = struct.unpack(">qq", key[-16:])
            is_sound = 0 <= start <= ~time and not value
        if time >= 0:
            yield record
            continue
        require(is_sound, record, "which is no private row")
        require(record["step"] >= fork["step"], record, "before any late record or null aggregate")


TRANSLATIONS = {rule.__name__: rule for rule in (past_versions, unmatched_lists, private_windows)}
