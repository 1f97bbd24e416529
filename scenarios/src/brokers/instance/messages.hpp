// The messages between a replay and the processes of its instances. Each fields() lists the members
// that are sent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "cluster/reading.hpp"
#include "config/settings.hpp"
#include "faults/fault.hpp"
#include "kernel/child.hpp"
#include "shared/control_messages.hpp"
#include "topology/graph.hpp"

namespace weir::brokers {

// What an instance's workers may do.
enum class WorkerMode : std::uint8_t {
  held,
  // The workers process what input there is, and no commit falls due.
  running,
  // The workers commit what they have, and read no more.
  committing,
};

using LogPlace = std::pair<TopicPartition, Offset>;

// A fault as far as its instance must know it.
struct ArmedFault {
  faults::State leads_to = faults::State::down;
  FaultPoint at = FaultPoint::now;
  std::size_t step = 0;
};

// The whole state that an instance should be in. It answers each command with its InstanceStatus.
struct InstanceCommand {
  std::int64_t serial = 0;
  WorkerMode mode = WorkerMode::held;
  Timestamp wall_clock = 0;
  // An input counts as caught up only once it has reached its offset here.
  std::vector<LogPlace> ends;
  std::vector<ArmedFault> armed;
  bool stop = false;
  std::optional<StoreId> store_to_read;

  auto fields() { return std::tie(serial, mode, wall_clock, ends, armed, stop, store_to_read); }
};

// The first message to a process.
struct Launch {
  int number = 0;
  // A scenario file with no steps.
  std::string scenario;
  // The whole config. The file lacks the cluster's address and credentials.
  config::PropertyList config;
  std::string prefix;
  std::string state_dir;
  bool trace = false;
  InstanceCommand command;

  auto fields() { return std::tie(number, scenario, config, prefix, state_dir, trace, command); }
};

struct InstanceStatus {
  std::int64_t serial = 0;
  // Since the command came, each actor has taken a step that found nothing to do.
  bool idle = false;
  // How many steps have found work, since the process started.
  std::int64_t activity = 0;
  // The instance's name in the group; empty until it joins.
  std::string name;
  std::int64_t generation = 0;
  std::vector<shared::TaskEpoch> running;
  bool needs_commit = false;
  bool waits = false;
  Timestamp next_alarm = never;
  // The position of each open reader, or -1 for one that has not caught up.
  std::vector<LogPlace> readers;
  std::vector<cluster::PlacedRecord> entries;

  auto fields() {
    return std::tie(serial, idle, activity, name, generation, running, needs_commit, waits,
                    next_alarm, readers, entries);
  }
};

// The armed fault of this step is about to be injected.
struct FaultFired {
  std::size_t step = 0;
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

using InstanceEvent = std::variant<InstanceStatus, FaultFired, DropsCommitted, GlobalDrop, Ending>;

// A Message is a Launch, an InstanceCommand or an InstanceEvent. These behave as the channel's own
// methods.
template <class Message>
void send_message(const kernel::Channel& channel, Message message);
template <class Message>
std::optional<Message> receive_message(kernel::Channel& channel, Duration at_most);

}  // namespace weir::brokers
