// The simulator's names for weir/detail/fault.hpp, and faults in words.
#pragma once

#include <array>
#include <chrono>
#include <string>

#include "weir/detail/fault.hpp"

namespace weir::faults {

using detail::Fault;
using detail::fault_table;
using detail::FaultType;
using detail::index_of;
using detail::kind_of;
using detail::plainest_fault;
using detail::Transition;
using Kind = detail::FaultKind;
using State = detail::ProcessState;
using Target = detail::FaultTarget;
namespace field = detail::fault_field;
namespace trait = detail::fault_trait;

// By kind.
using Counts = std::array<std::int64_t, fault_table.size()>;

// Settling waits until a topology's fault is over, and offsets last only a week.
constexpr Duration longest_fault = std::chrono::days(1);
// A poll loop's fault can outlast its offsets.
constexpr Duration longest_loop_fault = std::chrono::years(1);

// What happens, for a story. For a fault of one process, the words follow that process's name.
std::string in_words(const Fault& fault);
std::string_view in_words(State state);

// Why an instance in that state cannot take the fault, or empty. `has_disk`: it has run before.
std::string objection_to(const Fault& fault, State state, bool has_disk);

}  // namespace weir::faults
