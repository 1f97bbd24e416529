#include "cluster/operations.hpp"

#include <algorithm>

#include "checkers/evidence/store_content.hpp"
#include "checkers/releases.hpp"
#include "operators/repartition_records.hpp"
#include "state/stores/join_buffer.hpp"

namespace weir::cluster {

using topologies::Cluster;

void start_instances(Cluster& cluster, int count) {
  for (int instance = 0; instance < count; ++instance) {
    cluster.start(instance);
    if (instance == 0) cluster.settle();
  }
  cluster.settle();
}

void perform(Cluster& cluster, const step::Produce& produce, std::size_t /*label*/) {
  if (produce.aborted) {
    cluster.produce_aborted(produce.records);
    return;
  }
  for (const InputRecord& record : produce.records) cluster.produce(record);
}

void perform(Cluster& cluster, const step::Advance& advance, std::size_t /*label*/) {
  cluster.advance(advance.by);
}

void perform(Cluster& cluster, const step::AdvanceStreamTime& advance, std::size_t /*label*/) {
  cluster.advance_stream_time(advance.to);
}

void perform(Cluster& cluster, const step::Inject& inject, std::size_t label) {
  faults::Fault fault = inject.fault;
  fault.label = label;
  cluster.inject(inject.instance, fault);
}

void perform(Cluster& cluster, const step::Resume& resume, std::size_t /*label*/) {
  cluster.resume(resume.instance);
}

void perform(Cluster& cluster, const step::Reconnect& reconnect, std::size_t /*label*/) {
  cluster.reconnect(reconnect.instance);
}

void perform(Cluster& cluster, const step::Start& start, std::size_t /*label*/) {
  cluster.start(start.instance);
}

void perform(Cluster& cluster, const step::SlowWork& cost, std::size_t /*label*/) {
  cluster.slow_work(cost);
}

void perform(Cluster& cluster, const step::SkewClock& skew, std::size_t /*label*/) {
  cluster.skew_clock(skew.instance, skew.by);
}

void perform(Cluster& cluster, const step::Outage& outage, std::size_t /*label*/) {
  cluster.outage(outage.period);
}

void perform(Cluster& cluster, const step::Slow& slow, std::size_t /*label*/) {
  cluster.slow_down(slow.topic, slow.partition, slow.period);
}

void perform(Cluster& cluster, const step::FailEffect& fail, std::size_t label) {
  cluster.fail_effect({fail.name, fail.error, label});
}

void perform(Cluster& cluster, const step::Operation& operation, std::size_t /*label*/) {
  cluster.operate(operation);
}

void perform(Cluster& cluster, const step::Rewind& rewind, std::size_t /*label*/) {
  cluster.rewind(rewind.topic);
}

void perform(Cluster& cluster, const step::Run& run, std::size_t /*label*/) {
  cluster.run(run.events);
}

void perform(Cluster& cluster, const step::Upgrade& upgrade, std::size_t /*label*/) {
  cluster.upgrade(upgrade.how);
}

std::vector<SeenRecord> read_topic(const Cluster& cluster, const std::string& topic,
                                   ReadPosition& from) {
  const std::vector<const broker::Partition*> logs = cluster.broker().topics.history(topic);
  const broker::Topic* existing = cluster.broker().topics.find(topic);
  // After a deletion or a truncation, only the order of writing tells what is new.
  const bool replaced = existing == nullptr || logs.size() > existing->partitions.size();
  // What Weir adds to a repartition topic is not the user's to expect.
  const bool is_repartition =
      std::ranges::any_of(cluster.layout().topics(), [&](const TopicLayout& each) {
        return each.name == topic && each.role == TopicRole::repartition;
      });
  const operators::WriterHeader header(topic);
  ReadPosition before = from;
  std::vector<std::pair<std::uint64_t, SeenRecord>> written;
  for (const broker::Partition* log : logs) {
    const std::int32_t partition = log->name().partition;
    auto& [next, last_written] = from[partition];
    if (replaced) next = 0;
    for (Offset& offset = next; offset < log->last_stable_offset(); ++offset) {
      const broker::LogEntry& entry = log->at(offset);
      if (!entry.committed() || entry.written_as <= before[partition].second) continue;
      last_written = std::max(last_written, entry.written_as);
      const RecordView record = entry.record.view(offset);
      if (is_repartition && operators::TimeMarker::from(record)) continue;
      written.emplace_back(entry.written_as, SeenRecord{header.remove_from(record), partition});
    }
  }
  std::ranges::sort(written, {}, [](const auto& entry) { return entry.first; });
  std::vector<SeenRecord> seen;
  seen.reserve(written.size());
  for (const auto& [order, record] : written) seen.push_back(record);
  return seen;
}

std::vector<PlacedRecord> read_store(const Cluster& cluster, const std::string& store) {
  const Layout& layout = cluster.layout();
  const std::optional<StoreId> id = layout.graph().store_named(store);
  if (!id) throw world::InvalidStep("there is no store '" + store + "'");
  const checkers::Evidence evidence =
      checkers::evidence_of(cluster, cluster.releases().back(), cluster.journal(), {});

  std::vector<PlacedRecord> entries;
  const auto add = [&](checkers::StoreContent content, std::int32_t partition) {
    for (auto& [key, entry] : content) {
      if (layout.store(*id).kind == StoreKind::join_buffer)
        entry.key = state::JoinBuffer::record_key(key);
      entries.push_back({std::move(entry), partition});
    }
  };
  if (!layout.store(*id).global_topic.empty()) {
    if (evidence.globals.empty() || !evidence.globals.front()->ready())
      throw world::InvalidStep("the global store '" + store + "' needs a running instance");
    add(checkers::content_of(evidence.globals.front()->rows(*id)), 0);
  }
  for (const TaskId task : layout.tasks()) {
    if (std::ranges::count(layout.subtopology(task).stores, *id) > 0)
      add(checkers::current_content(evidence, task, *id), task.partition);
  }
  return entries;
}

std::vector<SeenRecord> views_of(const std::vector<PlacedRecord>& records) {
  std::vector<SeenRecord> views;
  views.reserve(records.size());
  for (const PlacedRecord& each : records) views.push_back({each.record.view(), each.partition});
  return views;
}

}  // namespace weir::cluster
