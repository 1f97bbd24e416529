// A faulty run is not compared with a clean one, because another interleaving of partitions is
// legal and may give other results. It is compared with a replay of its own committed work.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "checkers/checkers.hpp"
#include "checkers/evidence/consumption.hpp"
#include "checkers/evidence/evidence.hpp"
#include "checkers/evidence/store_content.hpp"
#include "direct/fresh_task.hpp"
#include "journal/initial_state.hpp"
#include "topology/describe.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

// The records of one attempt in one partition.
using Batch = std::tuple<TopicId, std::int32_t, broker::WriteTag>;

// Built again, so that a replay shares no function's state with the run.
Layout fresh_layout(const Evidence& evidence, Findings& findings) {
  std::map<std::string, std::int32_t> partitions;
  for (const TopicLayout& topic : evidence.layout.topics())
    partitions[topic.name] = topic.partitions;
  const Topology topology = evidence.topology();
  if (topology.describe() != describe_text(evidence.layout.graph()))
    journal::throw_unsteady_factory();
  return {with_serdes_watched(topology, evidence, findings), evidence.layout.application_id(),
          partitions, evidence.layout.errors(), evidence.settings.sizes};
}

// A processor cannot see when a row of its own was written, but in a versioned store.
StoreContent readable(StoreContent content, const StoreSpec& store) {
  if (store.written_by_processors && store.kind != StoreKind::versioned) {
    for (auto& [key, row] : content) row.timestamp = 0;
  }
  return content;
}

std::string header_in_words(const Header& header) {
  return header.name + "=" + header.value.value_or("null");
}

class Replay {
 public:
  Replay(const Evidence& evidence, const Layout& layout, Property property, Findings& findings)
      : evidence_(evidence), layout_(layout), property_(property), findings_(findings) {
    for (const TaskId task : layout_.tasks())
      inherit(tasks_.try_emplace(task, task, layout_, evidence.settings.cache_bytes)
                  .first->second.task());
  }

  // The answers that a task got follow the call that it got them in, so each call waits for the
  // next.
  void run() {
    Call waiting;
    for_each_committed(evidence_.journal,
                       [&](const journal::Attempt& attempt, const journal::TaskEvent& done) {
                         if (done.drives()) repeat(std::exchange(waiting, {&done, attempt.tag}));
                         if (!done.is_answer()) return;
                         direct::Answers& answers = tasks_.at(done.task).answers();
                         const auto index = static_cast<std::size_t>(done.number);
                         if (done.kind == Kind::clock_read) answers.will_read(done.number);
                         if (done.kind == Kind::global_read)
                           answers.will_read(evidence_.journal.pages[index]);
                         if (done.kind == Kind::effect_called)
                           answers.will_hear(evidence_.journal.calls[index]);
                       });
    repeat(waiting);
  }

  void compare_stores() {
    for (auto& [task, fresh] : tasks_) {
      // Whatever is still cached was committed without being logged, and must show as missing.
      fresh.task().flush_caches();
      for (const auto& store : fresh.task().stores()) {
        if (!store->spec().logged || stopped_at_truncation(task, store->id())) continue;
        const StoreSpec& spec = store->spec();
        const auto differs = first_difference(
            readable(rebuild(evidence_, task, store->id(), store->time(), Compaction::undone),
                     spec),
            readable(content_of(*store), spec), spec, evidence_.print);
        if (!differs) continue;
        fail(fmt::format("store '{}' has {} for key {}, but processing each record once gives {}",
                         store->spec().name, differs->first, differs->key, differs->second));
      }
    }
  }

  void compare_outputs() {
    std::map<Batch, std::vector<const broker::LogEntry*>> visible = visible_outputs();
    for (const auto& [batch, records] : expected_) visible.try_emplace(batch);
    for (const auto& [batch, records] : visible) {
      const std::vector<Record>& expected = expected_[batch];
      const TopicId topic = std::get<0>(batch);
      const auto [got, wanted] = std::ranges::mismatch(records, expected, same_record);
      const std::string where =
          to_string(TopicPartition{layout_.topic(topic).name, std::get<1>(batch)});
      if (got != records.end() && wanted != expected.end()) {
        fail(fmt::format("{}, has {}, where processing each record once gives {}", where,
                         in_words(topic, (*got)->record), in_words(topic, *wanted)));
      } else if (got != records.end()) {
        fail(fmt::format("{}, has {}, which no committed work accounts for", where,
                         in_words(topic, (*got)->record)));
      } else if (wanted != expected.end()) {
        fail(fmt::format("{}, lacks {}, though its input was committed", where,
                         in_words(topic, *wanted)));
      }
    }
  }

 private:
  struct Call {
    const journal::TaskEvent* done = nullptr;
    broker::WriteTag attempt = 0;
  };

  // The brokers have lost that state, and the application has rightly not gone on.
  bool stopped_at_truncation(TaskId task, StoreId store) const {
    const TopicPartition changelog = layout_.changelog_partition(task, store);
    return !evidence_.any_live && evidence_.brokers.topics.latest(changelog.topic) != nullptr &&
           evidence_.brokers.topics.at(changelog).truncated_to();
  }

  void inherit(task::Task& task) const {
    const journal::InitialState* initial_state = evidence_.journal.initial_state.get();
    if (initial_state == nullptr) return;
    std::vector<state::OffsetMetadata> metadata;
    for (const NodeId source : task.inputs())
      metadata.push_back(initial_state->metadata_of(layout_, task.id(), source));
    task.load(metadata);
    for (const auto& store : task.stores()) {
      Offset offset = 0;
      for (const Record& record : initial_state->changelog_of(layout_, task.id(), store->id()))
        store->restore(record.view(offset++));
      WriteBatch batch;
      store->drain_into(batch);
      store->database().write(batch);
    }
  }

  static bool same_record(const broker::LogEntry* entry, const Record& wanted) {
    const Record& got = entry->record;
    return got.key == wanted.key && got.value == wanted.value && got.headers == wanted.headers &&
           (wanted.timestamp == no_timestamp || entry->stamped ||
            got.timestamp == wanted.timestamp);
  }

  void repeat(const Call& call) {
    if (call.done == nullptr) return;
    direct::FreshTask& fresh = tasks_.at(call.done->task);
    fresh.set_rules(evidence_.journal.attempts[call.attempt - 1].rules);
    repeat(*call.done, fresh.task());
    fresh.answers().end_call();
    for (auto& [topic, partition, record] : fresh.take_outputs())
      expected_[{topic, partition, call.attempt}].push_back(std::move(record));
  }

  void repeat(const journal::TaskEvent& done, task::Task& task) {
    const auto input = [&] {
      return static_cast<std::size_t>(std::ranges::find(task.inputs(), done.subject) -
                                      task.inputs().begin());
    };
    if (done.kind == Kind::consumed) {
      retrying<operators::UnreadRecord>(
          [&] { task.consume(input(), done.entry->record.view(done.number)); });
    } else if (done.kind == Kind::limit_set) {
      task.set_time_limit(done.subject, done.number);
    } else if (done.kind == Kind::advance_requested) {
      task.request_advance(done.number);
    } else if (done.kind == Kind::caches_flushed) {
      task.flush_caches();
    } else if (done.kind == Kind::alarm_fired) {
      task.fire(done.subject, done.alarm, done.number);
    } else if (done.kind == Kind::started && started_.insert(task.id()).second) {
      // Only once: what a processor keeps in its members must show.
      task.start();
    }
  }

  std::map<Batch, std::vector<const broker::LogEntry*>> visible_outputs() const {
    std::map<Batch, std::vector<const broker::LogEntry*>> visible;
    for (TopicId id = 0; id < layout_.topics().size(); ++id) {
      if (layout_.topic(id).role == TopicRole::changelog) continue;
      for (const broker::Partition* log :
           evidence_.brokers.topics.history(layout_.topic(id).name)) {
        for (const broker::LogEntry& entry : log->committed()) {
          const broker::WriteTag attempt = evidence_.journal.attempt_that_wrote(entry);
          if (attempt != 0 && !is_watermark(layout_.topic(id), entry.record))
            visible[{id, log->name().partition, attempt}].push_back(&entry);
        }
      }
    }
    // A truncation can split an attempt's records between two logs.
    for (auto& [batch, entries] : visible)
      std::ranges::sort(entries, {}, &broker::LogEntry::written_as);
    return visible;
  }

  std::string in_words(TopicId topic, const Record& record) const {
    const std::vector<NodeSpec>& nodes = layout_.graph().nodes;
    NodeId sink = 0;
    while (sink < nodes.size() &&
           (nodes[sink].kind != NodeKind::sink || layout_.topic_of(sink) != topic))
      ++sink;
    if (sink == nodes.size())
      return fmt::format("a dead letter with {}",
                         fmt::join(record.headers | std::views::transform(header_in_words), ", "));
    return fmt::format("{} = {} at time {}", evidence_.print(record.key, nodes[sink].key->format()),
                       evidence_.print(record.value, nodes[sink].value->format()),
                       record.timestamp);
  }

  void fail(std::string message) { findings_.fail(property_, "results", std::move(message)); }

  const Evidence& evidence_;
  const Layout& layout_;
  Property property_;
  Findings& findings_;
  std::map<TaskId, direct::FreshTask> tasks_;
  std::set<TaskId> started_;
  std::map<Batch, std::vector<Record>> expected_;
};

}  // namespace

void replay_committed_work(const Evidence& evidence, std::optional<Property> compare_as,
                           Findings& findings) {
  if (evidence.upgraded) return;
  if (!evidence.journal.replayable) {
    findings.warn(
        "the results were not compared with a replay, as an input's partitions have changed");
    return;
  }
  const Layout layout = fresh_layout(evidence, findings);
  if (!compare_as) {
    try {
      Replay(evidence, layout, Property::serde, findings).run();
    } catch (const operators::ProcessingError&) {
      // After a repeat, this work may have met a state that no replay has.
      return;
    }
    return;
  }
  const Property property = *compare_as;
  try {
    retrying<operators::RetriableFailure>([&] {
      Replay replay(evidence, layout, property, findings);
      replay.run();
      replay.compare_stores();
      replay.compare_outputs();
    });
  } catch (const operators::RetriableFailure& failure) {
    findings.warn(fmt::format("{}: the results were not compared, as no replay got through: {}",
                              to_string(property), failure.what()));
  } catch (const operators::ProcessingError& error) {
    findings.fail(
        property, "results",
        fmt::format("work that was committed fails when it is done again: {}", error.what()));
  }
}

}  // namespace weir::checkers
