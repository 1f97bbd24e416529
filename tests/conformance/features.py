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
    "table_filter",
    "null_aggregates",
    "suppress_window_closes",
    "merge",
    "repartition",
    "table",
    "to_table",
    "table_aggregate",
    "hopping",
    "suppress_time_limit",
    "suppress_bounds",
    "stream_table_join",
    "table_table_join",
    "session",
    "sliding",
    "emit_on_close",
    "session_on_close",
    "stream_stream_join",
)

# Weir lacks these, or still differs in them. Move one up when it passes.
PLANNED = (
    "stored_table_ops",
    "stored_join_old_values",
    "suppressed_self_join",
    "table_ops_on_sliding_or_session",
    "on_close_expiry",
    "uneven_outer_join",
    "join_across_segments",
    "versioned_table",
    "stream_table_grace",
    "global_join",
    "foreign_key_join",
)
