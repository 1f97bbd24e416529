"""Committed offsets with their exact metadata, on a cluster of one broker.

The Python client takes metadata for a C string, and so reads past its end.
"""

import socket
import struct

from waiting import DEADLINE_SECONDS

OFFSET_COMMIT_V2 = (8, 2)
OFFSET_FETCH_V1 = (9, 1)


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode("ascii")


def ask(broker: str, api: tuple[int, int], head: bytes, place: bytes, tail: bytes = b"") -> bytes:
    """Sends a request about one partition, and returns what the response says of it."""
    request = struct.pack(">hhi", *api, 0) + string("pin") + head + place + tail
    host, port = broker.split(":")
    with socket.create_connection((host, int(port)), DEADLINE_SECONDS) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        with connection.makefile("rb") as stream:
            response = stream.read(int.from_bytes(stream.read(4), "big"))
    assert response.endswith(b"\0\0"), f"the broker answered with an error: {response!r}"
    return response[4 + len(place) : -2]


def one_partition(topic: str, partition: int) -> bytes:
    return struct.pack(">i", 1) + string(topic) + struct.pack(">ii", 1, partition)


def fetch(broker: str, group: str, topic: str, partition: int) -> tuple[int, str]:
    found = ask(broker, OFFSET_FETCH_V1, string(group), one_partition(topic, partition))
    return struct.unpack_from(">q", found)[0], found[10:].decode("ascii")


def commit(broker: str, group: str, topic: str, partition: int, offset: int, metadata: str) -> None:
    # No generation, no member, and the broker's own retention.
    head = string(group) + struct.pack(">i", -1) + string("") + struct.pack(">q", -1)
    tail = struct.pack(">q", offset) + string(metadata)
    ask(broker, OFFSET_COMMIT_V2, head, one_partition(topic, partition), tail)
