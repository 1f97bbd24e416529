#include "probes/machine_code.hpp"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

namespace weir::probes {
namespace {

char* memory_at(std::uintptr_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

MachineCode::MachineCode() : file_("/proc/" + std::to_string(getpid()) + "/exe") {
  // The first image is the executable.
  dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t, void* self) {
        auto& code = *static_cast<MachineCode*>(self);
        code.load_address_ = image->dlpi_addr;
        for (int i = 0; i < image->dlpi_phnum; ++i) {
          const auto& segment = image->dlpi_phdr[i];
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
            code.text_ = {segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
        }
        return 1;
      },
      this);
}

// Some linkers put constants, with ASan's red zones between them, in the segment of the code.
[[gnu::no_sanitize_address]] std::vector<Call> MachineCode::calls() const {
  constexpr char opcode = '\xe8';
  std::vector<Call> calls;
  for (Address at = text_.begin; at + Call::size <= text_.end; ++at) {
    const char* instruction = memory_at(load_address_ + at);
    if (*instruction != opcode) continue;
    std::int32_t distance = 0;
    __builtin_memcpy(&distance, instruction + 1, sizeof distance);
    const Address target = at + Call::size + static_cast<Address>(distance);
    if (target >= text_.begin && target < text_.end) calls.push_back({at + Call::size, target});
  }
  return calls;
}

Extent MachineCode::function_around(Address address) const {
  // The unwinder takes a return address, and looks at the byte before it.
  const auto start_of = [&](Address at) {
    return _Unwind_FindEnclosingFunction(memory_at(load_address_ + at + 1));
  };
  void* const start = start_of(address);
  if (start == nullptr) return {address, address + 1};
  Address last = address;
  Address step = 64;
  for (; start_of(last + step) == start; step *= 2) last += step;
  while ((step /= 2) > 0) {
    if (start_of(last + step) == start) last += step;
  }
  return {address_of(start), last + 1};
}

}  // namespace weir::probes
