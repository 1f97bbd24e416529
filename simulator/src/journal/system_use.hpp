// What a topology's code has asked of the system's clocks and randomness.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/ids.hpp"
#include "kernel/virtual_system.hpp"

namespace weir::journal {

// A part of the topology, and a call that it makes.
struct SystemUse {
  enum class Place : std::uint8_t { node, factory, global_store, other };

  Place place = Place::node;
  // The node's name.
  std::string node;
  kernel::SystemCall call = kernel::SystemCall::system_clock;

  std::string who() const {
    if (place == Place::node) return "node '" + node + "'";
    if (place == Place::factory) return "the topology's factory";
    return place == Place::global_store ? "a global store's serde or processor"
                                        : "a store's serde, a destructor or a listener";
  }
  auto operator<=>(const SystemUse&) const = default;
};

// As in "node 'stamp' reads system_clock".
inline std::string to_string(const SystemUse& use) {
  return use.who() + " " + std::string(in_words(use.call));
}

struct SystemAnswer {
  // The call into the task that it belongs to, among its attempt's events.
  std::size_t call_index = 0;
  std::optional<NodeId> node;
  kernel::SystemCall call = kernel::SystemCall::system_clock;
  std::int64_t value = 0;
};

// Asks for a run in which the code gets other answers than usual.
struct VariedAnswers {
  // One for all threads, whose clocks must agree.
  kernel::Variation variation;
  // By default, all are varied.
  std::optional<SystemUse> only;
};

}  // namespace weir::journal
