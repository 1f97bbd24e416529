"""Ways in which operators have missed their definitions. The batch evaluator finds most."""

from edits import Edit, Mutant, before
from judges import Batch, Search


def wrong_result(name: str, mistake: str, *edits: Edit) -> Mutant:
    return Mutant(name, mistake, edits, Batch())


def without(file: str, old: str) -> Edit:
    return Edit(file, old, "")


def expiring_early(kind: str) -> Edit:
    old = "kind_ == detail::WindowKind::aligned || for_processor_"
    return before("dsl/windows.cpp", old, f"kind_ == detail::WindowKind::{kind} || ")


WRONG_RESULTS = (
    Mutant(
        "held-result-is-late",
        "Stream time behind a repartition passes a result that is still held upstream",
        (without("worker/input_scheduler.cpp", "watermark.held = holding.first_held;"),),
        Batch(flags=("--backlog",)),
    ),
    Mutant(
        "table-runs-ahead",
        "A stream's second lookup in a table finds rows that are newer than its record",
        (
            Edit(
                "operators/stored_table.cpp",
                "std::max(turn, how.record_time)",
                "std::max(turn, never)",
            ),
        ),
        Batch(flags=("--backlog",)),
    ),
    wrong_result(
        "join-expires-early",
        "A stream join forgets a record a millisecond too soon",
        expiring_early("join"),
    ),
    wrong_result(
        "session-expires-early",
        "A session expires in the last millisecond in which it is open",
        expiring_early("session"),
    ),
    wrong_result(
        "sliding-expires-early",
        "A sliding window expires while it must still seed another",
        expiring_early("sliding"),
    ),
    wrong_result(
        "shifted-join-expires-early",
        "A shifted join keeps a record only as long as its window is",
        Edit("dsl/join_verbs.cpp", "if (shorter.count() >= 0) return kept;", "return kept;"),
    ),
    wrong_result(
        "joined-window-expires",
        "A window expires before a table join has looked it up",
        without("state/stores/window_store.cpp", "joins_.push_back(std::move(first_end));"),
    ),
    wrong_result(
        "held-record-loses-version",
        "A table forgets a version while a join's buffer holds a record that needs it",
        without(
            "operators/joins/lookup_joins.cpp", "context.task.nodes[table]->add_watcher(*this);"
        ),
    ),
    wrong_result(
        "unmatched-skips-grace",
        "A record that comes after its own window is sent as unmatched at once",
        Edit(
            "operators/joins/stream_join.cpp",
            "message.timestamp < first_waiting(left_)",
            "message.timestamp - windows.grace.count() < first_waiting(left_)",
        ),
    ),
    wrong_result(
        "suppress-old-value",
        "Suppress sends the old value of its last update, which was never sent",
        Edit(
            "operators/aggregations/suppress.cpp",
            "decode(update.prior_value)",
            "decode(update.old_value)",
        ),
    ),
    wrong_result(
        "self-join-old-value",
        "A join that one table feeds on both sides pairs an old value with a new one",
        without("operators/joins/table_joins.cpp", "if (side.left) watch_shared_tables();"),
    ),
    Mutant(
        "older-version-logged-last",
        "Compaction leaves a versioned key with an older version",
        (
            before(
                "state/stores/version_store.cpp",
                "  if (place == WriteStatus::outdated || !value)",
                "if (place == WriteStatus::outdated && logging == Logging::on)\n"
                "  log({Bytes(key), std::optional<Bytes>(value), timestamp});\n",
            ),
        ),
        Search(first="buffered-join"),
    ),
    wrong_result(
        "history-compacted",
        "Compaction takes a versioned key's past versions",
        Edit(
            "state/stores/version_store.cpp",
            "keep_past(key, row->value, row->timestamp, logging);",
            "keep_past(key, row->value, row->timestamp, Logging::off);",
        ),
    ),
    wrong_result(
        "older-version-stored",
        "A plain store behind a versioned table takes an older version for the row",
        without("operators/derived_tables.cpp", "if (drop_if_outdated(message)) return;"),
    ),
    wrong_result(
        "unmatched-headers",
        "An unmatched record has the headers of the one that closed its window",
        without("operators/joins/stream_join.cpp", "origin.headers = item.headers;"),
    ),
    wrong_result(
        "on-close-headers",
        "A window that is sent on close has the headers of the record that closed it",
        without("operators/aggregations/window_aggregation.cpp", "origin.headers = headers;"),
    ),
    wrong_result(
        "late-record-misses-later-windows",
        "A record whose own sliding window has closed is missing from later ones",
        without(
            "operators/aggregations/sliding_aggregation.cpp",
            "if (arrival.late) keep_for_later_windows(arrival);",
        ),
    ),
    wrong_result(
        "null-window-forgotten",
        "A sliding window whose aggregate is null is forgotten",
        Edit(
            "operators/aggregations/sliding_aggregation.cpp", "if (is_null) keep", "if (false) keep"
        ),
    ),
    wrong_result(
        "null-session-forgotten",
        "A session whose aggregate is null is forgotten",
        Edit(
            "operators/aggregations/session_aggregation.cpp",
            "if (!result) store()",
            "if (false) store()",
        ),
    ),
)
