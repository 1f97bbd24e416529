// The compiled half of the Aggregator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "weir/aggregator_terms.hpp"
#include "weir/processor.hpp"

namespace weir::detail {

struct GroupRules {
  std::string name;
  Timeout timeout;
  Retention retention;
  Stragglers stragglers = Stragglers::drop;
  std::int64_t max_events = 0;
  std::size_t max_bytes = 0;
};

// Which of a spec's typed fields are set.
struct SpecParts {
  bool combine = false;
  bool event_type = false;
  bool reads_types = false;
  CodecPtr value;
};

// Throws TopologyError for a spec that cannot work.
void require_sound(const GroupRules& rules, const SpecParts& parts);
// Repartitions if the key has changed.
Flow gather_by_key(const Flow& events, const std::string& name);

// Passes a group's row through, and marks it as binary for tools.
Serde<Bytes> group_row_serde();

enum class GroupTimer : bool { timeout, retention };

// The typed side of one key's group, for the length of one call.
class GroupHandle {
 public:
  virtual ~GroupHandle() = default;

  virtual std::optional<Bytes> load() = 0;
  // A null row erases the group.
  virtual void save(const std::optional<Bytes>& row) = 0;
  // A null time cancels the timer.
  virtual void set(GroupTimer timer, std::optional<Timestamp> due) = 0;

  // Replaces the group's current value, which starts as the spec's initial value.
  virtual void take_value(BytesView bytes) = 0;
  // Adds the current event to the current value, and returns the result's bytes.
  virtual Bytes combine() = 0;
  virtual GroupStatus judge(std::int64_t count, const std::set<std::string>& types) = 0;
  virtual void send(ResultKind kind, GroupStatus status, std::int64_t count,
                    const Forwarded& with) = 0;
};

struct GroupEvent {
  // Empty if the event has no id.
  std::string id;
  std::optional<std::string> type;
  Timestamp timestamp = 0;
  std::span<const Header> headers;
};

struct GroupRow;

// Takes one task's groups from their first event until they are forgotten.
class GroupKeeper {
 public:
  GroupKeeper(const GroupRules& rules, ProcessorContext& context);

  void add(GroupHandle& group, const GroupEvent& event);
  void fire(GroupHandle& group, GroupTimer timer, Timestamp due);
  void note_null() const { nulls_.add(); }
  void note_open(std::int64_t groups) const { open_.set(static_cast<double>(groups)); }

 private:
  void extend(GroupHandle& group, GroupRow row, const GroupEvent& event);
  void correct(GroupHandle& group, GroupRow row, const GroupEvent& event);
  void close(GroupHandle& group, GroupRow& row, GroupStatus status);
  void time_out(GroupHandle& group, GroupRow row);
  void arm(GroupHandle& group, const GroupRow& row) const;
  Timestamp due_of(const GroupRow& row) const;

  const GroupRules& rules_;
  ProcessorContext& context_;
  Gauge open_;
  Counter completed_;
  Counter failed_;
  Counter expired_;
  Counter partial_;
  Counter late_;
  Counter duplicates_;
  Counter nulls_;
};

}  // namespace weir::detail
