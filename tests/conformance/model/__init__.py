"""A small, slow model of the results that Weir intends for an inline topology.

They are those of Kafka Streams 4.4.0, but for docs/differences.md. Like the Java side, the model
has one partition, no cache, `string` keys, `json` values with whole numbers, and times in
milliseconds. It takes the topology to be valid, and no topic to be both a sink and a source.
"""

from .driver import run

__all__ = ["run"]
