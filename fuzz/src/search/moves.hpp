// All that a search can do to a cluster besides feeding it, by the names that users see.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "topology/layout.hpp"

namespace weir::searching {

enum class Move : std::uint8_t {
  crash,
  lost_disk,
  unsynced_lost,
  pause,
  stop,
  disconnect,
  expire_transaction,
  rebalance,
  compact,
  delete_expired,
  exception,
  fill_disk,
  damage_disk,
  fail_send,
  lose_commit,
  hang,
  outage,
  fail_effect,
  slow_work,
  delete_offsets,
  delete_records,
  recreate_topic,
  add_partitions,
  configure_topic,
  // A healthy cluster has these too.
  slow,
  skew_clock,
  aborted_input,
  // These are not counted as faults.
  add_instance,
  advance,
  advance_stream_time,
};

// In the order of the enum.
constexpr auto move_names = std::to_array<std::string_view>({"crash",
                                                             "lost_disk",
                                                             "unsynced_lost",
                                                             "pause",
                                                             "stop",
                                                             "disconnect",
                                                             "expire_transaction",
                                                             "rebalance",
                                                             "compact",
                                                             "delete_expired",
                                                             "throw",
                                                             "fill_disk",
                                                             "damage_disk",
                                                             "fail_send",
                                                             "lose_commit",
                                                             "hang",
                                                             "outage",
                                                             "fail_effect",
                                                             "slow_work",
                                                             "delete_offsets",
                                                             "delete_records",
                                                             "recreate_topic",
                                                             "add_partitions",
                                                             "configure_topic",
                                                             "slow",
                                                             "skew_clock",
                                                             "aborted_input",
                                                             "add_instance",
                                                             "advance",
                                                             "advance_stream_time"});

constexpr std::size_t index_of(Move move) { return static_cast<std::size_t>(move); }
constexpr std::size_t fault_kind_count = index_of(Move::add_instance);

using Moves = std::bitset<move_names.size()>;

// Throws Error for a name that there is not.
Moves moves_named(const std::vector<std::string>& names);

// Those that can do nothing to this topology.
Moves idle_moves(const Layout& layout, bool has_effects);

}  // namespace weir::searching
