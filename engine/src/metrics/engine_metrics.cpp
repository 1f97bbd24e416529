#include "metrics/engine_metrics.hpp"

#include <limits>

#include "state/local_store.hpp"

namespace weir {
namespace {

constexpr double millis_per_second = 1000;

// In the order of DropReason.
constexpr auto reason_labels = std::to_array<std::string_view>(
    {"null_key", "null_value", "window_closed", "null_key_at_repartition", "diverted_as_late",
     "negative_timestamp", "no_partition", "expired", "outdated", "null_foreign_key", "stale_reply",
     "undecodable", "processing_failed", "unwritable"});
static_assert(reason_labels.size() == drop_reason_count);

// Adds metrics that share labels.
class Series {
 public:
  Series(std::vector<Metric>& metrics, Labels labels)
      : metrics_(metrics), labels_(std::move(labels)) {}

  Series with(const std::string& label, std::string_view value) const {
    Series more = *this;
    more.labels_[label] = value;
    return more;
  }
  void counter(const char* name, const char* help, const Count& count) const {
    metrics_.push_back(
        {Metric::Kind::counter, name, help, labels_, static_cast<double>(count.get())});
  }
  template <class Number>
  void gauge(const char* name, const char* help, Number value) const {
    metrics_.push_back({Metric::Kind::gauge, name, help, labels_, static_cast<double>(value)});
  }
  void own(const std::string& name, const ProcessorMetric& metric) const {
    metrics_.push_back({metric.kind, name, metric.help, labels_, metric.cell.value});
  }
  void histogram(const char* name, const char* help, const Durations& durations) const {
    Metric metric{Metric::Kind::histogram, name, help, labels_, in_seconds(durations.sum.get())};
    std::uint64_t so_far = 0;
    for (std::size_t i = 0; i < durations.counts.size(); ++i) {
      so_far += static_cast<std::uint64_t>(durations.counts[i].get());
      metric.buckets.push_back({i < Durations::bounds.size()
                                    ? in_seconds(Durations::bounds[i])
                                    : std::numeric_limits<double>::infinity(),
                                so_far});
    }
    metrics_.push_back(std::move(metric));
  }

  static double in_seconds(std::int64_t millis) {
    return static_cast<double>(millis) / millis_per_second;
  }

 private:
  std::vector<Metric>& metrics_;
  Labels labels_;
};

void add_input(const Series& input, const NodeTally& tally, bool active) {
  input.counter("weir_input_records_total", "Records read", tally.records);
  input.counter("weir_input_bytes_total", "Bytes of the keys and values read", tally.bytes);
  if (active) input.gauge("weir_input_lag", "Offsets that are still to be read", tally.lag.get());
}

void add_node(const Series& task, const Layout& layout, NodeId id, const NodeTally& tally,
              bool active) {
  const NodeSpec& spec = layout.graph().nodes[id];
  const Series node = task.with("node", spec.name);
  if (spec.kind == NodeKind::sink) {
    const Series output = node.with("topic", layout.topic_name_of(id));
    output.counter("weir_output_records_total", "Records written", tally.records);
    output.counter("weir_output_bytes_total", "Bytes of the keys and values written", tally.bytes);
  }
  for (std::size_t reason = 0; reason < drop_reason_count; ++reason) {
    if (tally.drops[reason].get() == 0) continue;
    node.with("reason", reason_labels[reason])
        .counter("weir_dropped_records_total", "Records dropped", tally.drops[reason]);
  }
  if (tally.errors.get() > 0)
    node.counter("weir_processor_errors_total", "Exceptions, whatever became of them",
                 tally.errors);
  const auto own = tally.own.lock();
  for (const auto& [name, metric] : *own) {
    if (active || metric.kind == Metric::Kind::counter) node.own(name, metric);
  }
}

void add_store(const Series& store, const StoreSpec& spec, const StoreTally& tally, bool active) {
  if (spec.kind == StoreKind::window && !spec.written_by_processors) {
    store.histogram("weir_lateness_seconds", "How far records were behind stream time",
                    tally.lateness);
  }
  if (spec.kind == StoreKind::suppress_buffer && active) {
    store.gauge("weir_suppress_buffer_records", "Results held back", tally.held_records.get());
    store.gauge("weir_suppress_buffer_bytes", "Bytes of the results held back",
                tally.held_bytes.get());
  }
  if (!spec.logged) return;
  store.counter("weir_changelog_records_total", "Writes logged", tally.logged_records);
  store.counter("weir_changelog_bytes_total", "Bytes of the keys and values logged",
                tally.logged_bytes);
  for (const bool standby : {false, true}) {
    store.with("role", standby ? "standby" : "active")
        .counter("weir_restored_records_total", "Changelog records applied",
                 tally.restored[standby ? 1 : 0]);
  }
}

void add_sizes(const Series& store, const StoreSpec& spec, const StoreTally& tally,
               const Shelf::Contents& shelved) {
  if (spec.persistent) {
    store.gauge("weir_store_bytes", "An estimate of the store's size",
                LocalStore(*shelved.disk, spec.name).approximate_bytes());
  }
  if (!spec.logged) return;
  store.gauge("weir_changelog_offsets", "Offsets from the changelog's start to its end",
              tally.changelog_end.get() - tally.changelog_start.get());
  store.gauge("weir_restore_remaining", "Changelog offsets that are still to be read",
              tally.left_to_restore.get());
}

}  // namespace

void add_task_metrics(const Layout& layout, TaskId task, Shelf& shelf,
                      std::vector<Metric>& metrics) {
  const auto shelved = shelf.lock();
  if (!shelved->tally) return;
  const TaskTally& tally = *shelved->tally;
  const bool active = shelved->epoch.has_value();
  const Subtopology& subtopology = layout.subtopology(task);
  const Series all(metrics, {{"task", subtopology.global ? "global" : to_string(task)}});

  for (const NodeId source : layout.inputs(task)) {
    const Series input(
        metrics, {{"topic", layout.topic_name_of(source)},
                  {"partition", subtopology.global ? "all" : std::to_string(task.partition)}});
    add_input(input, tally.nodes[source], active);
  }
  for (const NodeId node : subtopology.nodes)
    add_node(all, layout, node, tally.nodes[node], active || subtopology.global);
  std::int64_t behind = 0;
  for (const StoreId id : subtopology.stores) {
    const Series store = all.with("store", layout.store(id).name);
    add_store(store, layout.store(id), tally.stores[id], active);
    if (shelved->memory != nullptr) add_sizes(store, layout.store(id), tally.stores[id], *shelved);
    behind += tally.stores[id].left_to_restore.get();
  }
  if (subtopology.global) return;
  all.gauge("weir_task_running", "1 while the task runs on this instance", active);
  if (const std::optional<TaskId> upstream = *tally.held_back_by.lock(); upstream && active) {
    all.with("upstream_task", to_string(*upstream))
        .gauge("weir_task_held_back", "1 while the task waits for that task to read its input", 1);
  }
  all.gauge("weir_restore_duration_seconds",
            "How long the task last took from its grant to its start",
            Series::in_seconds(tally.last_restore_millis.get()));
  if (shelved->standby)
    all.gauge("weir_standby_lag", "Changelog offsets that a standby lacks", behind);
}

void add_worker_metrics(std::size_t worker, const WorkerTally& tally,
                        std::vector<Metric>& metrics) {
  const Series all(metrics, {{"worker", std::to_string(worker)}});
  all.histogram("weir_commit_duration_seconds", "How long commits took", tally.commits);
  all.counter("weir_rollbacks_total", "Times that the worker went back to its last commit",
              tally.rollbacks);
  all.counter("weir_worker_failures_total", "Times that the worker failed or hung", tally.failures);
  all.gauge("weir_cache_bytes", "In the record caches", tally.cache_bytes.get());
  all.gauge("weir_input_buffer_bytes", "Records of repartition topics that wait for their turn",
            tally.input_buffer_bytes.get());
  all.gauge("weir_uncommitted_bytes", "Store writes that wait for a commit",
            tally.uncommitted_bytes.get());
}

}  // namespace weir
