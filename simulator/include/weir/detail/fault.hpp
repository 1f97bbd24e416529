// Nothing in weir::detail is public API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "weir/detail/fault_table.hpp"

namespace weir::detail {

// In the message of each error that a fault makes up, to tell it from the topology's own errors.
inline constexpr std::string_view injected_mark = "(injected by the simulator)";

// One use of a row of fault_table. The row says which of the other members count.
struct Fault {
  using Kind = FaultKind;

  Kind kind = plainest_fault;
  // Each application numbers its instances from 0.
  int instance = 0;
  FaultPoint at = FaultPoint::now;
  DiskFate disk = DiskFate::kept;
  InFlight in_flight = InFlight::any;
  // How many calls succeed before the fault is injected.
  std::optional<std::int64_t> after{};
  SendError send_error = SendError::timed_out;
  // Whether the brokers got the commit that has no answer.
  bool applied = true;
  Duration period{0};
  Duration skew{0};
  // For an internal topic, its full name.
  std::string topic{};
  std::optional<std::int32_t> partition{};
  // The topic's new count; 0 keeps the one that it had.
  std::int32_t partitions = 0;
  std::int64_t offset = 0;
  std::map<std::string, std::string> config{};
  // Empty for any.
  std::string effect{};
  EffectError effect_error = EffectError::failed;
  SlowWork work{};

  // Set by the step that injects it: its application's index, and its own.
  std::size_t application = 0;
  std::size_t step = 0;

  const FaultType& type() const { return type_of(kind); }
  // Whether it is armed, to be injected when its instance gets to a call or a point.
  bool waits() const {
    return type().target == FaultTarget::call || at != FaultPoint::now || after.has_value();
  }
  bool hits_cluster_now() const { return type().target == FaultTarget::cluster && !waits(); }
};

}  // namespace weir::detail
