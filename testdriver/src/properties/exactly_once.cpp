// A faulty run is not compared with a clean one, because another interleaving of partitions is
// legal and may give other results. It is compared with a replay of its own committed work.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "properties/checkers.hpp"
#include "properties/consumption.hpp"
#include "properties/fresh_task.hpp"
#include "properties/store_content.hpp"

namespace weir {
namespace {

using Kind = sim::Happening::Kind;

// The records of one attempt in one partition.
using Batch = std::tuple<TopicId, std::int32_t, sim::WriteTag>;

class Replay {
 public:
  Replay(const Evidence& evidence, Property property, Findings& findings)
      : evidence_(evidence),
        layout_(fresh_layout(evidence)),
        property_(property),
        findings_(findings) {
    for (const TaskId task : layout_.tasks())
      tasks_.try_emplace(task, task, layout_, evidence.cache_bytes);
  }

  void run() {
    for_each_committed(evidence_.journal,
                       [&](const sim::Attempt& attempt, const sim::Happening& done) {
                         FreshTask& fresh = tasks_.at(done.task);
                         repeat(done, fresh.task());
                         for (auto& [topic, partition, record] : fresh.take_outputs()) {
                           expected_[{topic, partition, attempt.tag}].push_back(std::move(record));
                         }
                       });
  }

  void compare_stores() {
    for (auto& [task, fresh] : tasks_) {
      // Whatever is still cached was committed without being logged, and must show as missing.
      fresh.task().flush_caches();
      for (const auto& store : fresh.task().stores()) {
        const StoreContent logged =
            rebuild(evidence_, task, store->id(), store->time(), Compaction::undone);
        const auto differs =
            first_difference(logged, content_of(*store), store->spec(), evidence_.print);
        if (!differs) continue;
        fail(fmt::format("store '{}' has {} for key {}, but processing each record once gives {}",
                         store->spec().name, differs->first, differs->key, differs->second));
      }
    }
  }

  void compare_outputs() {
    std::map<Batch, std::vector<const Record*>> visible = visible_outputs();
    for (const auto& [batch, records] : expected_) visible.try_emplace(batch);
    for (const auto& [batch, records] : visible) {
      const std::vector<Record>& expected = expected_[batch];
      const auto [got, wanted] = std::ranges::mismatch(records, expected, same_record);
      const TopicId topic = std::get<0>(batch);
      const std::string where =
          to_string(TopicPartition{layout_.topic(topic).name, std::get<1>(batch)});
      if (got != records.end() && wanted != expected.end()) {
        fail(fmt::format("{}, has {}, where processing each record once gives {}", where,
                         in_words(topic, **got), in_words(topic, *wanted)));
      } else if (got != records.end()) {
        fail(fmt::format("{}, has {}, which no committed work accounts for", where,
                         in_words(topic, **got)));
      } else if (wanted != expected.end()) {
        fail(fmt::format("{}, lacks {}, though its input was committed", where,
                         in_words(topic, *wanted)));
      }
    }
  }

 private:
  // Built again, so that the replay shares no function's state with the run.
  static Layout fresh_layout(const Evidence& evidence) {
    std::map<std::string, std::int32_t> partitions;
    for (const TopicLayout& topic : evidence.layout.topics())
      partitions[topic.name] = topic.partitions;
    return {evidence.topology(), evidence.layout.application_id(), partitions};
  }

  static bool same_record(const Record* got, const Record& wanted) {
    return got->key == wanted.key && got->value == wanted.value && got->headers == wanted.headers &&
           (wanted.timestamp == no_timestamp || got->timestamp == wanted.timestamp);
  }

  void repeat(const sim::Happening& done, Task& task) const {
    if (done.kind == Kind::consumed) {
      const auto input = std::ranges::find(task.inputs(), done.subject) - task.inputs().begin();
      const sim::Partition& log =
          evidence_.broker.topics.at(layout_.input_partition(task.id(), done.subject));
      task.consume(static_cast<std::size_t>(input), log.at(done.number).record.view(done.number));
    } else if (done.kind == Kind::advance_requested) {
      task.request_advance(done.number);
    } else if (done.kind == Kind::caches_flushed) {
      task.flush_caches();
    }
  }

  std::map<Batch, std::vector<const Record*>> visible_outputs() const {
    std::map<Batch, std::vector<const Record*>> visible;
    for (TopicId id = 0; id < layout_.topics().size(); ++id) {
      const sim::Topic* topic = evidence_.broker.topics.find(layout_.topic(id).name);
      if (topic == nullptr || layout_.topic(id).role == TopicRole::changelog) continue;
      for (const sim::Partition& log : topic->partitions) {
        for (Offset offset = 0; offset < log.high_watermark(); ++offset) {
          const sim::LogEntry& entry = log.at(offset);
          if (entry.tag == 0 || !entry.committed()) continue;
          visible[{id, log.name().partition, entry.tag}].push_back(&entry.record);
        }
      }
    }
    return visible;
  }

  std::string in_words(TopicId topic, const Record& record) const {
    const std::vector<NodeSpec>& nodes = layout_.graph().nodes;
    NodeId sink = 0;
    while (nodes[sink].kind != NodeKind::sink || layout_.topic_of(sink) != topic) ++sink;
    return fmt::format(
        "{} = {} at time {}", evidence_.print.key(record.key, nodes[sink].key->format()),
        evidence_.print.value(record.value, nodes[sink].value->format()), record.timestamp);
  }

  void fail(std::string message) { findings_.fail({property_, "results", std::move(message)}); }

  const Evidence& evidence_;
  Layout layout_;
  Property property_;
  Findings& findings_;
  std::map<TaskId, FreshTask> tasks_;
  std::map<Batch, std::vector<Record>> expected_;
};

void check_consumed_once(const Consumption& input, Findings& findings) {
  const auto fail = [&](Offset offset, std::string_view how) {
    findings.fail({Property::exactly_once, "input",
                   fmt::format("the record at offset {} of {}, {}", offset,
                               to_string(input.partition), how)});
  };
  const auto [offered, consumed] = std::ranges::mismatch(input.offered, input.consumed);
  if (consumed != input.consumed.end()) {
    if (!std::ranges::binary_search(input.offered, *consumed)) {
      fail(*consumed, "was consumed, though it was never committed");
    } else if (offered == input.offered.end() || *consumed < *offered) {
      fail(*consumed, "was consumed twice");
    } else {
      fail(*offered, "was skipped");
    }
  } else if (input.committed && offered != input.offered.end() && *offered < *input.committed) {
    fail(*offered, "was never consumed, though the committed offset is past it");
  } else if (input.committed && !input.consumed.empty() &&
             input.consumed.back() >= *input.committed) {
    fail(input.consumed.back(), "was consumed, but the committed offset is not past it");
  }
}

}  // namespace

void compare_with_replay(const Evidence& evidence, Property property, Findings& findings) {
  Replay replay(evidence, property, findings);
  try {
    replay.run();
    replay.compare_stores();
  } catch (const ProcessingError& error) {
    findings.fail(
        {property, "results",
         fmt::format("work that was committed fails when it is done again: {}", error.what())});
    return;
  }
  replay.compare_outputs();
}

void check_exactly_once(const Evidence& evidence, Findings& findings) {
  for (const Consumption& input : consumption_of(evidence)) check_consumed_once(input, findings);
  if (!findings.violation()) compare_with_replay(evidence, Property::exactly_once, findings);
}

}  // namespace weir
