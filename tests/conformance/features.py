"""What the generator may put into a case."""

# Both sides have these.
SUPPORTED = (
    "filter",
    "map_values",
    "select_key",
    "map",
    "flat_map_values",
    "aggregate",
    "tumbling",
)

# Weir lacks these, or still differs in them. Move one up when it passes.
PLANNED = (
    "table_filter",
    "null_aggregates",
    "suppress_window_closes",
    "merge",
    "repartition",
    "table",
    "to_table",
    "stored_table_ops",
    "table_aggregate",
    "hopping",
    "session",
    "sliding",
    "emit_on_close",
    "suppress_time_limit",
    "suppress_bounds",
    "versioned_table",
    "stream_stream_join",
    "stream_table_join",
    "stream_table_grace",
    "global_join",
    "table_table_join",
    "foreign_key_join",
)
