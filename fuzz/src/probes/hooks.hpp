// The functions that instrumented code calls, and the table that tells them whose code that is.
#pragma once

#include <cstdint>
#include <vector>

#include "probes/machine_code.hpp"
#include "search/probes.hpp"

namespace weir::probes {

// What is known about a call, by the address that it returns to.
using Marks = std::uint8_t;

namespace mark {
// The caller is instrumented, and so has a frame pointer.
constexpr Marks instrumented = 1;
// The user's code calls a hook, or a library's comparing function.
constexpr Marks user = 2;
// A block's probe in a library's comparing function.
constexpr Marks comparing = 4;
// A block's probe that has run.
constexpr Marks hit = 8;
}  // namespace mark

struct MarkTable {
  // No two calls end within so few bytes.
  static constexpr Address bytes_per_entry = 4;

  std::uintptr_t load_address = 0;
  Address end = 0;
  Marks* entries = nullptr;
};

// The table must last as long as the process.
void use_marks(const MarkTable& table);
void set_this_threads_listener(searching::ProbeListener* listener);

Address block_hook(const MachineCode& code);
std::vector<Address> comparison_hooks(const MachineCode& code);

}  // namespace weir::probes
