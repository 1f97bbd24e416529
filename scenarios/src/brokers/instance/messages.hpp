// What a replay and the processes of its instances tell each other. Each fields() lists what
// brokers/channel.hpp is to send.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/record.hpp"
#include "base/time.hpp"
#include "faults/fault.hpp"
#include "shared/control_messages.hpp"
#include "topology/graph.hpp"

namespace weir::brokers {

// What an instance's workers may do.
enum class Pace : std::uint8_t {
  held,
  // They process what there is, and no commit interval falls due.
  running,
  // They commit what they have, and read no more.
  committing,
};

struct LogPlace {
  std::string topic;
  std::int32_t partition = 0;
  Offset offset = 0;

  auto fields() { return std::tie(topic, partition, offset); }
};

// All that is wanted of an instance now. It answers each with its InstanceStatus.
struct Orders {
  std::int64_t serial = 0;
  Pace pace = Pace::held;
  Timestamp wall_clock = 0;
  // No input has caught up before it has got this far.
  std::vector<LogPlace> ends;
  std::vector<faults::Fault> armed;
  bool stop = false;
  std::optional<StoreId> store_to_read;

  auto fields() { return std::tie(serial, pace, wall_clock, ends, armed, stop, store_to_read); }
};

struct Setting {
  std::string name;
  std::string value;

  auto fields() { return std::tie(name, value); }
};

// The first message to a process.
struct Launch {
  int number = 0;
  // A scenario file with no steps.
  std::string scenario;
  // All of its config, of which the file lacks the cluster's address and credentials.
  std::vector<Setting> config;
  std::string prefix;
  std::string state_dir;
  bool trace = false;
  Orders orders;

  auto fields() { return std::tie(number, scenario, config, prefix, state_dir, trace, orders); }
};

struct StoreEntry {
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  Timestamp timestamp = 0;
  std::vector<std::pair<std::string, std::optional<Bytes>>> headers;
  std::int32_t partition = 0;

  auto fields() { return std::tie(key, value, timestamp, headers, partition); }
};

struct InstanceStatus {
  std::int64_t serial = 0;
  // Since the orders came, each actor has taken a step that found nothing to do.
  bool idle = false;
  // How many steps have found something, ever.
  std::int64_t activity = 0;
  // In the group; empty until it joins.
  std::string name;
  std::int64_t generation = 0;
  std::vector<shared::TaskEpoch> running;
  bool needs_commit = false;
  bool waits = false;
  Timestamp next_alarm = never;
  // Where each open reader stands, or -1 for one that has not caught up.
  std::vector<LogPlace> readers;
  std::vector<StoreEntry> entries;

  auto fields() {
    return std::tie(serial, idle, activity, name, generation, running, needs_commit, waits,
                    next_alarm, readers, entries);
  }
};

// The process is about to suffer the armed fault with this label.
struct FaultFired {
  std::size_t label = 0;
};

struct DropsCommitted {
  std::int64_t count = 0;
};

struct GlobalDrop {
  NodeId node = 0;
  std::int32_t partition = 0;
  Offset offset = 0;

  auto operator<=>(const GlobalDrop&) const = default;
};

// The last message of a process that is not killed.
struct Ending {
  enum class Kind : std::uint8_t { clean, buffer_full, shutdown_timeout, mismatch, error };

  Kind kind = Kind::clean;
  std::string message;

  auto fields() { return std::tie(kind, message); }
};

using Notice = std::variant<InstanceStatus, FaultFired, DropsCommitted, GlobalDrop, Ending>;

}  // namespace weir::brokers
