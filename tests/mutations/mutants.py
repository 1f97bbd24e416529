"""Mistakes that stream engines have made, each as edits to a copy of Weir's engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """Replaces the one place in engine/src/FILE that has `old`."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Mutant:
    name: str
    mistake: str
    edits: tuple[Edit, ...]


def before(file: str, old: str, added: str) -> Edit:
    return Edit(file, old, added + old)


def reopening_at(offsets: str) -> tuple[Edit, ...]:
    """Gives TaskSet a remember(), after which tasks reopen at `offsets` and not at the log's."""
    return (
        before(
            "runtime/owned_task.hpp",
            "  void finish_commit(",
            "std::vector<Offset> carried;\n"
            "std::vector<Offset> place() const {\n"
            f"  return running() ? {offsets} : std::vector<Offset>();\n"
            "}\n",
        ),
        before(
            "runtime/owned_task.cpp",
            "  task_.load(metadata);",
            "for (std::size_t i = 0; i < carried.size(); ++i) inputs_.resume_at(i, carried[i]);\n",
        ),
        before(
            "runtime/task_set.hpp",
            "  void close(TaskId task);",
            "std::map<TaskId, std::vector<Offset>> kept;\n"
            "void remember() { for (auto& [id, task] : tasks_) kept[id] = task->place(); }\n",
        ),
        Edit(
            "runtime/task_set.cpp",
            "(tenure, worker, shared));",
            "(tenure, worker, shared));\ntasks_.at(tenure.task)->carried.swap(kept[tenure.task]);",
        ),
    )


COMMIT_TIMES_OUT = '    start_over("a commit got no answer'

MUTANTS = (
    Mutant(
        "uncommitted-on-disk",
        "Uncommitted writes survive on local disk (KAFKA-7192)",
        (
            Edit(
                "runtime/owned_task.cpp",
                "  task_.prepare_commit();",
                "  task_.prepare_commit();\n  disk_.persist(task_.stores());",
            ),
        ),
    ),
    Mutant(
        "restore-claims-all",
        "Closing during a restore records offsets that were not restored (KAFKA-16017)",
        (
            before(
                "runtime/restorer.hpp",
                "  Progress step();",
                "void close() {\n"
                "  for (auto& log : pending_) disk_.note_offset(*log.store, log.end, false);\n"
                "  disk_.persist(task_.stores());\n"
                "}\n",
            ),
            before(
                "runtime/owned_task.hpp", "disk_.sync();", "if (restorer_) { restorer_->close(); } "
            ),
        ),
    ),
    Mutant(
        "revocation-commits-one",
        "A revocation commits without every task's offsets (KAFKA-18943)",
        (
            Edit(
                "runtime/worker.cpp",
                "if (task->needs_commit()) return begin_commit(standing);",
                "if (task->needs_commit()) {\n"
                "  give_up_at_ = after(ports_.clock.steady(), settings_.task_timeout);\n"
                "  commit_ = std::make_unique<Commit>(\n"
                "      std::vector{tasks_.find(grant.tenure)},\n"
                "      Commit::Channels{settings_.application_id, *producer_, *collector_,\n"
                "          ports_.observer, settings_.exactly_once ? nullptr : standing.member});\n"
                "  return Progress::worked;\n"
                "}",
            ),
        ),
    ),
    Mutant(
        "no-rewind",
        "A task is rolled back but its input is not rewound (KAFKA-10247)",
        (
            *reopening_at("next_offsets()"),
            before("runtime/worker.cpp", "  // The grants stand,", "tasks_.remember();\n"),
        ),
    ),
    Mutant(
        "punctuation-uncommitted",
        "No commit when only a punctuator wrote (KAFKA-14294)",
        (
            Edit(
                "runtime/owned_task.cpp", "  work_in_hand_ = true;\n  task_.ring(", "  task_.ring("
            ),
        ),
    ),
    Mutant(
        "timeout-means-done",
        "A timed-out commit is taken to have succeeded (KAFKA-9274)",
        (
            before(
                "runtime/worker.cpp",
                COMMIT_TIMES_OUT,
                "if (commit_->past_return())\n"
                "  for (OwnedTask* task : tasks_.needing_commit()) task->finish_commit(true);\n",
            ),
        ),
    ),
    Mutant(
        "timeout-means-failed",
        "A timed-out commit is taken to have failed (KAFKA-9274)",
        (
            *reopening_at("committed_"),
            before(
                "runtime/worker.cpp",
                COMMIT_TIMES_OUT,
                "if (commit_->past_return()) tasks_.remember();\n",
            ),
        ),
    ),
    Mutant(
        "restore-awaits-record",
        "Restore waits for a data record at the last offset (KAFKA-6190)",
        (
            Edit(
                "runtime/restorer.cpp",
                "    ++records_applied_;",
                "    ++records_applied_;\n    changelog.position = reader.record().offset + 1;",
            ),
            Edit(
                "runtime/restorer.cpp",
                "  changelog.position = std::min(reader.position(), changelog.end);",
                "",
            ),
        ),
    ),
    Mutant(
        "restore-skips-tombstones",
        "Restore ignores tombstones (KAFKA-5717)",
        (
            Edit(
                "state/row_store.cpp",
                "if (!expired(key)) write_locally(key, record.value",
                "if (!expired(key) && record.value) write_locally(key, record.value",
            ),
        ),
    ),
    Mutant(
        "flush-out-of-order",
        "Stores flush out of topology order (KAFKA-8204)",
        (
            Edit(
                "runtime/task.cpp",
                "  do {\n    for (const auto& store : stores()) store->flush_cache();",
                "  do {\n    for (auto i = stores().size(); i-- > 0;) stores()[i]->flush_cache();",
            ),
        ),
    ),
    Mutant(
        "suppress-wrong-times",
        "The suppress buffer restores wrong times (KAFKA-7895)",
        (
            Edit(
                "state/suppress_buffer.cpp",
                "insert(key, HeldUpdate::decode(bytes));",
                "HeldUpdate held = HeldUpdate::decode(bytes);\n"
                "held.buffer_time = held.timestamp;\n"
                "insert(key, held);",
            ),
        ),
    ),
    Mutant(
        "stream-time-forgotten",
        "Stream time is not committed (KAFKA-7994)",
        (
            Edit(
                "state/committed_values.cpp",
                "if (entry.value != -1)",
                "if (entry.value != -1 && !entry.is_clock)",
            ),
        ),
    ),
    Mutant(
        "changelogs-in-any-order",
        "Under at-least-once, a buffer's changelog gets ahead of the store that it feeds",
        (
            Edit(
                "runtime/commit.cpp", "changelogs_(channels.member == nullptr)", "changelogs_(true)"
            ),
        ),
    ),
    Mutant(
        "no-fence",
        "A task moves without its old owner being fenced",
        (
            Edit(
                "coordination/leader.cpp",
                "if (grant.transactional && !alive &&",
                "if (grant.worker.empty() && !alive &&",
            ),
        ),
    ),
    Mutant(
        "restore-to-stable-offset",
        "Restore stops at the last stable offset instead of the high watermark",
        (
            before(
                "runtime/restorer.cpp",
                "    overtaken_ = overtaken_ ||",
                "if (state == ReadState::caught_up)\n"
                "  changelog.end = std::min(changelog.end, reader.position());\n",
            ),
            Edit(
                "runtime/restorer.cpp",
                "changelog.position != before;",
                "changelog.position != before || changelog.position >= changelog.end;",
            ),
        ),
    ),
)
