"""Mistakes that stream engines have made, each as edits to a copy of Weir's engine."""

from edits import Edit, Mutant, before
from judges import Search
from wrong_results import WRONG_RESULTS


def shared_by_files(name: str, declaration: str) -> str:
    """Guarded, since the files of a folder compile as one unit."""
    return f"#ifndef HAS_{name}\n#define HAS_{name}\ninline {declaration} {name};\n#endif\n"


def reopening_at(offsets: str) -> tuple[Edit, ...]:
    """Gives Worker a remember(), after which tasks reopen at `offsets` and not at the log's."""
    kept = shared_by_files("kept", "std::map<void*, std::map<TaskId, std::vector<Offset>>>")
    return (
        before(
            "worker/worker.cpp",
            "Worker::Worker(",
            f"{kept}void remember(TaskSet& set) {{\n"
            "  for (auto& [id, task] : set.tasks_)\n"
            f"    kept[&set][id] = task->running() ? task->{offsets} : std::vector<Offset>();\n"
            "}\n",
        ),
        before("worker/task_set.cpp", "TaskSet::TaskSet(", kept),
        Edit(
            "worker/task_set.cpp",
            "settings.workers} {}",
            "settings.workers} { kept.erase(this); }",
        ),
        before(
            "worker/task_set.cpp",
            "    const OwnedTask::Shared shared{",
            "auto position = claim.restored->positions.begin();\n"
            "for (Offset next : std::exchange(kept[this][id], {})) *position++ = {next};\n",
        ),
    )


# The rows that each store has written, for as long as its task's state is open on the instance.
OUTLIVING_CACHES = shared_by_files(
    "outliving", "std::map<const StoreTally*, std::map<Bytes, Record, std::less<>>>"
)

COMMIT_TIMES_OUT = '    start_over("a commit got no answer'

MUTANTS = (
    Mutant(
        "uncommitted-on-disk",
        "Uncommitted writes survive on local disk (KAFKA-7192)",
        (
            Edit(
                "worker/owned_task.cpp",
                "task_.prepare_commit();",
                "task_.prepare_commit(); disk_.persist(task_.stores(), {});",
            ),
        ),
    ),
    Mutant(
        "restore-claims-all",
        "Closing during a restore records offsets that were not restored (KAFKA-16017)",
        (
            before(
                "restore/task_restore.cpp",
                "  ticket_ = ticket;",
                "if (ticket_ != 0 && state_ == State::reading) close();\n",
            ),
            Edit(
                "restore/task_restore.cpp",
                "void Replica::close() {",
                "void Replica::close() {\n"
                "for (const auto& store : stores_) {\n"
                "  if (!store->spec().logged) continue;\n"
                "  const ChangelogReader& log = changelogs_.at(store->id());\n"
                "  result_.disk->note_offset(*store, log.position() + log.lag(), false);\n"
                "}\n"
                "result_.disk->persist(stores_, result_.metadata);\n",
            ),
        ),
    ),
    Mutant(
        "cache-survives-standby",
        "The cache survives a change from active to standby and back (KAFKA-14172)",
        (
            before("state/row_store.cpp", "RowStore::RowStore(", OUTLIVING_CACHES),
            before("restore/task_disk.cpp", "TaskDisk::TaskDisk(", OUTLIVING_CACHES),
            before("worker/task_set.cpp", "TaskSet::TaskSet(", OUTLIVING_CACHES),
            before(
                "restore/task_disk.cpp",
                "  shelved->disk = database_.get();",
                "for (const StoreTally& store : tally_.stores) outliving[&store];\n",
            ),
            before(
                "restore/task_disk.cpp",
                "  *shelved = {",
                "for (const StoreTally& store : tally_.stores) outliving.erase(&store);\n",
            ),
            # A rollback empties it, so that only a clean change of role can show the mistake.
            before(
                "worker/task_set.cpp",
                "  while (!claims_.empty())",
                "for (auto& [id, task] : tasks_) {\n"
                "  for (const StoreTally& store : task->tally().stores)\n"
                "    outliving[&store].clear();\n"
                "}\n",
            ),
            before(
                "state/row_store.cpp",
                "  if (!spec().logs_headers)",
                "if (cached() && outliving.contains(&tally()))\n"
                "  outliving[&tally()][Bytes(key)] =\n"
                "      {{}, std::optional<Bytes>(value), timestamp};\n",
            ),
            before(
                "state/row_store.cpp",
                "  if (cached == nullptr) return read(key);",
                "if (const auto rows = outliving.find(&tally());\n"
                "    !cached && rows != outliving.end()) {\n"
                "  const auto row = rows->second.find(key);\n"
                "  if (row != rows->second.end() && row->second.value)\n"
                "    return Row{*row->second.value, row->second.timestamp};\n"
                "}\n",
            ),
        ),
        Search(first="cogroup"),
    ),
    Mutant(
        "revocation-commits-one",
        "A revocation commits without every task's offsets (KAFKA-18943)",
        (
            Edit(
                "worker/worker.cpp",
                "if (task != nullptr && task->needs_commit()) return begin_commit();",
                "if (task != nullptr && task->needs_commit()) {\n"
                "  give_up_at_ = after(ports_.clock.steady(), settings_.task_timeout);\n"
                "  commit_ = std::make_unique<Commit>(\n"
                "      std::vector{tasks_.find(grant.tenure)},\n"
                "      Commit::Channels{settings_, *producer_, *collector_, ports_.observer});\n"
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
            before("worker/worker.cpp", "  // The grants stand,", "remember(tasks_);\n"),
        ),
    ),
    Mutant(
        "punctuation-uncommitted",
        "No commit when only a punctuator wrote (KAFKA-14294)",
        (Edit("worker/owned_task.cpp", "  work_in_hand_ = true;\n  task_.ring(", "  task_.ring("),),
    ),
    Mutant(
        "timeout-means-done",
        "A timed-out commit is taken to have succeeded (KAFKA-9274)",
        (
            before(
                "worker/worker.cpp",
                COMMIT_TIMES_OUT,
                "if (commit_->past_return())\n"
                "  for (OwnedTask* task : tasks_.needing_commit()) task->finish_commit();\n",
            ),
        ),
    ),
    Mutant(
        "timeout-means-failed",
        "A timed-out commit is taken to have failed (KAFKA-9274)",
        (
            *reopening_at("committed_"),
            before(
                "worker/worker.cpp",
                COMMIT_TIMES_OUT,
                "if (commit_->past_return()) remember(tasks_);\n",
            ),
        ),
    ),
    Mutant(
        "purge-past-commit",
        "A repartition topic is purged past the committed offset (KAFKA-17635)",
        (
            before(
                "worker/worker.cpp", "  note_work_since(commit_began_at_);", "note_purgeable();\n"
            ),
            Edit(
                "worker/owned_task.cpp",
                "]] = committed_[input];",
                "]] = inputs_.next_offset(input);",
            ),
            Edit("worker/owned_task.cpp", " && committed_[input] > 0", ""),
        ),
    ),
    Mutant(
        "restore-awaits-record",
        "Restore waits for a data record at the last offset (KAFKA-6190)",
        (
            Edit(
                "restore/changelog_reader.cpp",
                "    ++applied;",
                "    ++applied;\n    progress_.position = record.offset + 1;",
            ),
            Edit(
                "restore/changelog_reader.cpp",
                "  progress_.position = std::max(progress_.position, reader_->position());",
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
                "task/task.cpp",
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
                "state/stores/suppress_buffer.cpp",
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
        "join-sequence-restarts",
        "A stream join's sequence number starts over, so a record can overwrite its twin",
        (
            Edit(
                "operators/joins/stream_join.cpp",
                "std::int64_t& sequence_;",
                "std::int64_t sequence_;",
            ),
        ),
        Search(first="stream-join"),
    ),
    Mutant(
        "buffer-sequence-restarts",
        "The same in the buffer of a join's grace period",
        (
            Edit(
                "state/stores/join_buffer.cpp",
                "resume_sequence(sequence_, local());",
                "sequence_ = 0;",
            ),
        ),
        Search(first="buffered-join"),
    ),
    Mutant(
        "outputs-before-changelogs",
        "Under at-least-once, outputs are committed without the changelog records behind them",
        (
            Edit(
                "worker/commit.cpp",
                "  for (OwnedTask* task : tasks_) task->send_changelogs();",
                "if (channels_.settings.exactly_once)\n"
                "  for (OwnedTask* task : tasks_) task->send_changelogs();",
            ),
            before(
                "worker/commit.cpp",
                "      return enter(Phase::committing_offsets,",
                "for (OwnedTask* task : tasks_) task->send_changelogs();\n",
            ),
        ),
    ),
    Mutant(
        "unfenced-former-owner",
        "Under at-least-once, a former owner can still write",
        (
            Edit(
                "worker/worker.cpp",
                ".transactional = true}",
                ".transactional = settings_.exactly_once}",
            ),
        ),
    ),
    Mutant(
        "slow-batch",
        "A batch of slow records outlasts its transaction, at every try",
        (
            Edit("worker/task_set.cpp", "    return now >= end_;", "    return end_ < 0;"),
            Edit(
                "worker/worker.cpp",
                "  hold_outputs_until_ = after(now, output_hold);",
                "static_cast<void>(output_hold);",
            ),
        ),
        Search(first="word-count"),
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
                "restore/changelog_reader.cpp",
                "    overtaken_ = overtaken_ ||",
                "if (state == ReadState::caught_up) end_ = std::min(end_, reader_->position());\n",
            ),
        ),
    ),
    Mutant(
        "backlog-overtakes",
        "A repartition's reader does not wait for a task upstream that has older input",
        (Edit("worker/input_scheduler.cpp", "  return !awaited;", "  return true;"),),
        Search(first="nexmark-q11"),
    ),
    Mutant(
        "waiting-records-repeat",
        "A commit forgets which of a repartition's records went ahead of their turn",
        (Edit("restore/positions.cpp", "  if (position.waiting.empty()) return;", "  return;"),),
        Search(first="nexmark-q11"),
    ),
    *WRONG_RESULTS,
)
