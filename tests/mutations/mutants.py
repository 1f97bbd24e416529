"""Mistakes that stream engines have made, each as edits to a copy of Weir's engine."""

from edits import Edit, Mutant, before
from judges import Search
from wrong_results import WRONG_RESULTS


def shared_by_files(file: str, name: str, declaration: str) -> Edit:
    """A global variable. Guarded, since the files of a folder compile as one unit."""
    variable = f"namespace weir {{ inline {declaration} {name}; }}"
    guarded = f"#ifndef HAS_{name}\n#define HAS_{name}\n{variable}\n#endif\n"
    return before(file, f"namespace weir::{file.split('/')[0]} {{", guarded)


def reopening_at(offsets: str) -> tuple[Edit, ...]:
    """Gives Worker a remember(), after which tasks reopen at `offsets` and not at the log's."""
    kept = "std::map<void*, std::map<TaskId, std::vector<Offset>>>"
    return (
        shared_by_files("worker/worker.cpp", "kept", kept),
        shared_by_files("worker/task_set.cpp", "kept", kept),
        before(
            "worker/worker.cpp",
            "Worker::Worker(",
            "void remember(TaskSet& set) {\n"
            "  for (auto& [id, task] : set.tasks_)\n"
            f"    kept[&set][id] = task->running() ? task->{offsets} : std::vector<Offset>();\n"
            "}\n",
        ),
        Edit(
            "worker/worker.cpp",
            "offset_renewal_interval)) {}",
            "offset_renewal_interval)) { kept.erase(&tasks_); }",
        ),
        before(
            "worker/task_set.cpp",
            "    tasks_.emplace(",
            "auto position = claim.restored->positions.begin();\n"
            "for (Offset next : std::exchange(kept[this][id], {})) *position++ = {next};\n",
        ),
    )


# The rows that each store has written, for as long as its task's state is open on the instance.
OUTLIVING_CACHES = tuple(
    shared_by_files(
        file, "outliving", "std::map<const void*, std::map<Bytes, Record, std::less<>>>"
    )
    for file in ("state/row_store.cpp", "restore/task_disk.cpp", "worker/task_set.cpp")
)

COMMIT_TIMES_OUT = '    return start_over("a commit got no answer'

MUTANTS = (
    Mutant(
        "uncommitted-on-disk",
        "Uncommitted writes survive in the local state (KAFKA-7192)",
        (
            Edit(
                "state/local_store.cpp",
                "data_.table().roll_back();",
                "{\n"
                "for (auto& chunk : data_.table().changes_.chunks_)\n"
                "  for (auto& change : chunk) change.cache_entry = TableRow::none;\n"
                "data_.table().commit();\n"
                "}",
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
                "void TaskRestore::close() {",
                "void TaskRestore::close() {\n"
                "for (const auto& store : set_.stores) {\n"
                "  if (!store->spec().logged) continue;\n"
                "  const ChangelogReader& log = changelogs_.at(store->id());\n"
                "  result_.disk->note_offset(*store, log.position() + log.lag(), false);\n"
                "}\n"
                "result_.disk->commit(set_.stores, result_.metadata);\n",
            ),
        ),
    ),
    Mutant(
        "cache-survives-standby",
        "The cache survives a change from active to standby and back (KAFKA-14172)",
        (
            *OUTLIVING_CACHES,
            before(
                "restore/task_disk.cpp",
                "  task_stores_.lock()->state = &state_;",
                "for (const auto& store : metrics_.stores) outliving[&store];\n",
            ),
            before(
                "restore/task_disk.cpp",
                "  *contents = {",
                "for (const auto& store : metrics_.stores) outliving.erase(&store);\n",
            ),
            # A rollback empties it, so that only a clean change of role can show the mistake.
            before(
                "worker/task_set.cpp",
                "  while (!claims_.empty())",
                "for (auto& [id, task] : tasks_) {\n"
                "  for (const auto& store : task->metrics().stores)\n"
                "    outliving[&store].clear();\n"
                "}\n",
            ),
            before(
                "state/row_store.cpp",
                "  cache_.keep(update);",
                "if (outliving.contains(&metrics()))\n"
                "  outliving[&metrics()][Bytes(update.key)] =\n"
                "      {{}, std::optional<Bytes>(update.value), update.timestamp};\n",
            ),
            before(
                "state/row_store.cpp",
                "  const std::optional<BytesView> bytes =\n      local().get(to_local(",
                "if (const auto rows = outliving.find(&metrics());\n"
                "    version == Version::cached && rows != outliving.end() &&\n"
                "    !cache_.headers_of(to_local(key, scratch_key_))) {\n"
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
            before("worker/worker.cpp", "Worker::Worker(", "OwnedTask* alone = nullptr;\n"),
            before(
                "worker/worker.cpp",
                "  // All tasks that have anything to commit go together",
                "if (followed == PlanFollower::Result::needs_commit) {\n"
                "  for (const shared::Grant& grant : snapshot_->plan->grants) {\n"
                "    OwnedTask* task = tasks_.find(grant.task_epoch);\n"
                "    if (!alone && grant.revoked && task && task->needs_commit()) alone = task;\n"
                "  }\n"
                "}\n",
            ),
            before(
                "worker/worker.cpp",
                "  if (tasks.empty()) return",
                "if (alone) tasks = {std::exchange(alone, nullptr)};\n",
            ),
        ),
    ),
    Mutant(
        "no-rewind",
        "A task is rolled back but its input is not rewound (KAFKA-10247)",
        (
            *reopening_at("next_offsets()"),
            before("worker/worker.cpp", "  state_.emplace<Aborting>();", "remember(tasks_);\n"),
        ),
    ),
    Mutant(
        "punctuation-uncommitted",
        "No commit when only a punctuator wrote (KAFKA-14294)",
        (
            Edit(
                "worker/owned_task.cpp",
                "  has_uncommitted_work_ = true;\n  task_.fire(",
                "  task_.fire(",
            ),
        ),
    ),
    Mutant(
        "timeout-means-done",
        "A timed-out commit is taken to have succeeded (KAFKA-9274)",
        (
            before(
                "worker/worker.cpp",
                COMMIT_TIMES_OUT,
                "if (!commit.can_abort())\n"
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
                "if (!commit.can_abort()) remember(tasks_);\n",
            ),
        ),
    ),
    Mutant(
        "purge-past-commit",
        "A repartition topic is purged past the committed offset (KAFKA-17635)",
        (
            before(
                "worker/worker.cpp",
                "  hold_outputs_if_slow(commit_began_at_);",
                "note_purgeable(commit);\n",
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
        "commit-covers-work-ahead",
        "A commit takes the offsets of records that were processed while it was in flight",
        (
            Edit("worker/owned_task.cpp", ", committing.next,", ", inputs_.next_offset(input),"),
            Edit("worker/owned_task.cpp", "(committing.position,", "(inputs_.position(input),"),
        ),
    ),
    Mutant(
        "checkpoint-skips-deletes",
        "A checkpoint leaves out the rows that were deleted since the last",
        (before("state/store_data.cpp", "    batch.add(\n        {present", "if (present)\n"),),
    ),
    Mutant(
        "outputs-before-changelogs",
        "Under at-least-once, outputs are committed without the changelog records behind them",
        (
            Edit(
                "worker/commit.cpp",
                "  for (OwnedTask* task : tasks_) task->send_changelogs();",
                "if (guarantee_ == Guarantee::exactly_once)\n"
                "  for (OwnedTask* task : tasks_) task->send_changelogs();",
            ),
            before(
                "worker/commit.cpp",
                "  phase_ = next;",
                "if (next == Phase::sending_offsets && guarantee_ == Guarantee::at_least_once)\n"
                "  for (OwnedTask* task : tasks_) task->send_changelogs();\n",
            ),
            # So that the changelogs' bounds stay right, and only a crash shows the mistake.
            before(
                "worker/commit.cpp",
                "    for (OwnedTask* task : tasks_) task->copy_offsets(",
                "if (Status flushed = flush_producer(); !flushed.ok()) return flushed;\n",
            ),
        ),
    ),
    Mutant(
        "unfenced-former-owner",
        "Under at-least-once, a former owner can still write",
        (
            Edit(
                "worker/plan_follower.hpp",
                ".transactional = true}",
                ".transactional = tasks_.worker_.settings.exactly_once}",
            ),
        ),
        Search(first="nexmark-q8"),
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
