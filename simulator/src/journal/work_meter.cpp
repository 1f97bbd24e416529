#include "journal/work_meter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "journal/journal.hpp"
#include "ports/storage.hpp"

namespace weir::journal {
namespace {

// What each thing costs `weir replay`, as measured. That includes the second run, which shows that
// the first is deterministic, and the checkers' copies of the stores.
namespace cost {
constexpr std::uint64_t input = 420;
constexpr std::uint64_t input_byte = 3;
constexpr std::uint64_t output = 500;
constexpr std::uint64_t output_byte = 2;
constexpr std::uint64_t header_bytes = 80;
constexpr std::uint64_t write = 500;
constexpr std::uint64_t write_byte = 4;
// The first write of a key also makes a row, and its entries in the store's indexes.
constexpr std::uint64_t plain_row = 100;
constexpr std::uint64_t window_row = 700;
constexpr std::uint64_t indexed_row = 1400;
constexpr std::uint64_t event = 140;
constexpr std::uint64_t attempt = 2000;
constexpr std::uint64_t followed_event = 180;
}  // namespace cost

std::uint64_t cost_of(const RecordView& record, std::uint64_t each, std::uint64_t each_byte) {
  std::uint64_t bytes = payload_size(record);
  for (const Header& header : record.headers)
    bytes += cost::header_bytes + header.name.size() + (header.value ? header.value->size() : 0);
  return each + (bytes * each_byte);
}

std::uint64_t cost_of_row(const StoreSpec& store) {
  if (store.kind == StoreKind::key_value) return cost::plain_row;
  const bool aligned =
      store.kind == StoreKind::window && store.time_windows().kind() == detail::WindowKind::aligned;
  return aligned ? cost::window_row : cost::indexed_row;
}

// The nodes that a record at `start` can lead to, through topics too.
std::vector<bool> reached_from(const Layout& layout, NodeId start) {
  const std::vector<NodeSpec>& nodes = layout.graph().nodes;
  std::vector<bool> reached(nodes.size());
  std::vector<NodeId> pending{start};
  const auto reach = [&](NodeId node) {
    if (!reached[node]) pending.push_back(node);
    reached[node] = true;
  };
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    std::ranges::for_each(nodes[node].children, reach);
    if (nodes[node].kind != NodeKind::sink && node != start) continue;
    const std::string& topic = nodes[node].kind == NodeKind::sink
                                   ? layout.topic_name_of(node)
                                   : layout.errors().dead_letter_topic;
    for (NodeId source = 0; source < nodes.size(); ++source) {
      if (nodes[source].kind == NodeKind::source && layout.topic_name_of(source) == topic)
        reach(source);
    }
  }
  return reached;
}

}  // namespace

void WorkMeter::limit(const RunLimits& limits) {
  limits_ = limits;
  bytes_ = limits.bytes_held;
}

void WorkMeter::add_release(const Layout& layout) {
  const std::vector<NodeSpec>& nodes = layout.graph().nodes;
  std::vector<bool>& on_cycle = on_cycle_.emplace_back(nodes.size());
  for (NodeId node = 0; node < nodes.size(); ++node) {
    if (nodes[node].kind == NodeKind::source || nodes[node].kind == NodeKind::sink)
      on_cycle[node] = reached_from(layout, node)[node];
  }
}

void WorkMeter::produced(const RecordView& record) {
  ++inputs_;
  try {
    spend(cost_of(record, cost::input, cost::input_byte));
  } catch (const StorageError& error) {
    throw RunTooLarge(error.what());
  }
}

void WorkMeter::happened(std::size_t release, const TaskEvent& event) {
  if (event.drives()) {
    visits_of_record_ = 0;
    repeating_ = false;
  }
  if (event.kind == TaskEvent::Kind::consumed) consumed(release, event);
  if (event.kind == TaskEvent::Kind::alarm_fired)
    wait_.most_alarms = std::max(wait_.most_alarms, ++wait_.alarms[event.subject]);
  spend(cost::event + (followed_ ? cost::followed_event : 0));
}

void WorkMeter::consumed(std::size_t release, const TaskEvent& read) {
  std::vector<bool>& had = consumed_[{release, read.task, read.subject}];
  const auto offset = static_cast<std::size_t>(read.number);
  had.resize(std::max(had.size(), offset + 1));
  repeating_ = had[offset];
  count_work();
  if (repeating_) return;
  had[offset] = true;
  wait_.has_read_new_record = true;
  if (on_cycle_[release][read.subject]) ++wait_.fed_back;
}

void WorkMeter::visited(NodeId node) {
  constexpr std::int64_t timers_for_a_record = 16;
  if (const auto alarms = wait_.alarms.find(node); alarms != wait_.alarms.end())
    alarms->second -= timers_for_a_record;
  if (++visits_of_record_ > limits_.visits && !too_large_) {
    too_large_ = fmt::format(
        "one record makes so many others that they pass the limit of {} visits to nodes",
        limits_.visits);
  }
  spend(followed_ ? cost::followed_event : 0);
}

void WorkMeter::written(std::size_t release, NodeId sink, const RecordView& record) {
  count_work();
  if (!repeating_ && on_cycle_[release][sink]) ++wait_.fed_back;
  spend(cost_of(record, cost::output, cost::output_byte * (followed_ ? 2 : 1)));
}

void WorkMeter::stored(const StoreSpec& store, BytesView key, std::optional<BytesView> value) {
  count_work();
  const std::uint64_t bytes = (key.size() + value.value_or("").size()) * cost::write_byte;
  StableHash row;
  row.add(store.name);
  row.add(key);
  const bool is_new = rows_.insert(row.value()).second;
  spend(cost::write + bytes + (is_new ? cost_of_row(store) + bytes : 0));
}

void WorkMeter::copied(std::size_t bytes) { spend(cost::output + (bytes * cost::output_byte)); }

void WorkMeter::attempted() { bytes_ += cost::attempt; }

void WorkMeter::begin_wait(std::uint64_t turn, std::uint64_t extra_turns) {
  const std::uint64_t allowance = limits_.livelock_threshold + extra_turns;
  wait_ = {.allowance = allowance, .last_turn = turn + allowance, .first_work_before = first_work_};
}

// A topology with no cycle has an end for each record, however far off. What can go on for ever is
// a cycle, a callback that is always due, and work that is done again and again.
void WorkMeter::check(std::uint64_t turn) {
  const std::uint64_t new_work = first_work_ - wait_.first_work_before;
  if (circulates() && (too_large_ || new_work > wait_.allowance || turn > wait_.last_turn))
    throw Livelock("the cluster never comes to rest; does the topology feed its own input?");
  if (too_large_) {
    const bool loops = wait_.fed_back > 2 * inputs_;
    throw RunTooLarge(*too_large_ + (loops ? ". The topology feeds its own input" : ""));
  }
  if (std::cmp_greater(wait_.most_alarms, wait_.allowance))
    throw Livelock("the cluster never comes to rest: a punctuation or a timer is always due");

  if (std::exchange(wait_.has_read_new_record, false)) {
    wait_.repeated_work = 0;
    if (!circulates()) wait_.last_turn = turn + wait_.allowance + new_work;
  }
  constexpr std::uint64_t most_repeats = 64;
  if (turn > wait_.last_turn ||
      wait_.repeated_work > wait_.allowance + (most_repeats * first_work_))
    throw Livelock("the cluster never comes to rest, though it gets to no new record");
}

void WorkMeter::count_work() { ++(repeating_ ? wait_.repeated_work : first_work_); }

void WorkMeter::spend(std::uint64_t bytes) {
  bytes_ += bytes;
  if (bytes_ > limits_.bytes && !too_large_) {
    too_large_ = fmt::format(
        "the run's records, windows and rows need more memory than the limit of {} MiB, after {} "
        "records of input and {} reads and writes",
        limits_.bytes >> 20, inputs_, first_work_);
  }
  if (too_large_) throw StorageError(*too_large_);
}

// Far more has gone round a cycle than came from outside.
bool WorkMeter::circulates() const {
  constexpr std::uint64_t most_laps = 40;
  return wait_.fed_back > most_laps * (inputs_ + 1);
}

}  // namespace weir::journal
