#include "journal/work_meter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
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

// Whether a record at node `start` can come back to it through topics, other applications' too.
bool is_on_cycle(std::span<const Layout* const> releases, const Layout& own, NodeId start) {
  using Node = std::pair<const Layout*, NodeId>;
  std::set<Node> reached;
  std::vector<Node> pending{{&own, start}};
  const auto reach = [&](const Layout* layout, NodeId node) {
    if (reached.emplace(layout, node).second) pending.emplace_back(layout, node);
  };
  while (!pending.empty()) {
    const auto [layout, id] = pending.back();
    pending.pop_back();
    const NodeSpec& node = layout->graph().nodes[id];
    for (const NodeId child : node.children) reach(layout, child);
    if (node.kind != NodeKind::sink && Node(layout, id) != Node(&own, start)) continue;
    const std::string& topic = node.kind == NodeKind::sink ? layout->topic_name_of(id)
                                                           : layout->errors().dead_letter_topic;
    for (const Layout* reader : releases) {
      if (reader != &own && reader->application_id() == own.application_id()) continue;
      for (NodeId source = 0; source < reader->graph().nodes.size(); ++source) {
        if (reader->graph().nodes[source].kind == NodeKind::source &&
            reader->topic_name_of(source) == topic)
          reach(reader, source);
      }
    }
  }
  return reached.contains({&own, start});
}

}  // namespace

void WorkMeter::add_release(const Layout& layout) {
  releases_.push_back(&layout);
  for (const Layout* release : releases_) {
    const std::vector<NodeSpec>& nodes = release->graph().nodes;
    std::vector<bool>& on_cycle = on_cycle_[release] = std::vector<bool>(nodes.size());
    for (NodeId node = 0; node < nodes.size(); ++node) {
      if (nodes[node].kind == NodeKind::source || nodes[node].kind == NodeKind::sink)
        on_cycle[node] = is_on_cycle(releases_, *release, node);
    }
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

void WorkMeter::happened(const Layout* release, const TaskEvent& event) {
  if (event.drives()) {
    visits_of_record_ = 0;
    repeating_ = false;
  }
  if (event.kind == TaskEvent::Kind::consumed) consumed(release, event);
  if (event.kind == TaskEvent::Kind::alarm_fired)
    wait_.most_alarms = std::max(wait_.most_alarms, ++wait_.alarms[event.subject]);
  spend(cost::event + (followed_ ? cost::followed_event : 0));
}

void WorkMeter::consumed(const Layout* release, const TaskEvent& read) {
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

void WorkMeter::written(const Layout* release, NodeId sink, const RecordView& record) {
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
    throw world::Livelock("the cluster never comes to rest; does the topology feed its own input?");
  if (too_large_) {
    const bool loops = wait_.fed_back > 2 * inputs_;
    throw RunTooLarge(*too_large_ + (loops ? ". The topology feeds its own input" : ""));
  }
  if (std::cmp_greater(wait_.most_alarms, wait_.allowance))
    throw world::Livelock(
        "the cluster never comes to rest: a punctuation or a timer is always due");

  if (std::exchange(wait_.has_read_new_record, false)) {
    wait_.repeated_work = 0;
    if (!circulates()) wait_.last_turn = turn + wait_.allowance + new_work;
  }
  constexpr std::uint64_t most_repeats = 64;
  if (turn > wait_.last_turn ||
      wait_.repeated_work > wait_.allowance + (most_repeats * first_work_))
    throw world::Livelock("the cluster never comes to rest, though it gets to no new record");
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
