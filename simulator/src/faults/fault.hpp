#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "weir/faults.hpp"
#include "weir/types.hpp"

namespace weir::faults {

// Something that happens to an instance, or that waits for an instance to get to a point.
struct Fault {
  enum class Kind : std::uint8_t {
    crash,
    pause,
    stop,
    disconnect,
    expire_transaction,
    // These strike the brokers. The instance only says when.
    rebalance,
    compact,
    delete_expired,
    // These have no point to choose: each waits for the next call that it can spoil.
    exception,
    fill_disk,
    damage_disk,
    fail_send,
    lose_commit,
    hang,
  };

  Kind kind = Kind::crash;
  FaultPoint at = FaultPoint::now;
  DiskFate disk = DiskFate::kept;
  InFlight in_flight = InFlight::any;
  SendError error = SendError::timed_out;
  // For an exception: how many calls go well first.
  std::int64_t after = 0;
  // For a lost commit: whether the brokers got it, and how long no answer comes. A hang lasts as
  // long.
  bool applied = true;
  Duration silence{0};
  // For whoever armed it to know it again.
  std::size_t label = 0;

  bool is_trap() const { return kind >= Kind::exception; }
  bool strikes_brokers() const { return kind >= Kind::rebalance && !is_trap(); }
  bool waits() const { return is_trap() || at != FaultPoint::now; }
};

// In the order of the enum. They are the verbs of scenario files too.
constexpr auto fault_names = std::to_array<std::string_view>(
    {"crash", "pause", "stop", "disconnect", "expire_transaction", "rebalance", "compact",
     "delete_expired", "throw", "fill_disk", "damage_disk", "fail_send", "lose_commit", "hang"});

constexpr std::string_view to_string(Fault::Kind kind) {
  return fault_names.at(static_cast<std::size_t>(kind));
}

// Settling waits a fault out, and offsets last only a week.
constexpr Duration longest_fault = std::chrono::days(1);

// In the message of each error that a fault makes up, to tell it from one that the topology earned.
constexpr std::string_view injected_mark = "(injected by the simulator)";

}  // namespace weir::faults
