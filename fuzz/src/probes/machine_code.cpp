#include "probes/machine_code.hpp"

#include <link.h>
#include <unistd.h>

namespace weir::probes {
namespace {

char* memory_at(std::uintptr_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Of the ModRM byte, and the SIB byte and displacement that it calls for.
Address size_of_operands(const unsigned char* modrm) {
  const int mode = *modrm >> 6;
  if (mode == 3) return 1;
  const bool has_sib = (*modrm & 7) == 4;
  const bool has_no_base = mode == 0 && (modrm[has_sib ? 1 : 0] & 7) == 5;
  const Address displacement = mode == 2 || has_no_base ? 4 : static_cast<Address>(mode);
  return (has_sib ? 2 : 1) + displacement;
}

// Zero for any instruction but the usual forms of mov, lea and xor.
Address size_of_move(const unsigned char* instruction) {
  const Address rex = *instruction >> 4 == 4 ? 1 : 0;
  const unsigned char opcode = instruction[rex];
  if (opcode == 0x89 || opcode == 0x8b || opcode == 0x8d || opcode == 0x31)
    return rex + 1 + size_of_operands(instruction + rex + 1);
  return rex == 0 && opcode >> 3 == 0xb8 >> 3 ? 5 : 0;
}

}  // namespace

MachineCode::MachineCode() : file_("/proc/" + std::to_string(getpid()) + "/exe") {
  // The first image is the executable.
  dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t, void* self) {
        auto& code = *static_cast<MachineCode*>(self);
        code.load_address_ = image->dlpi_addr;
        for (std::size_t i = 0; i < image->dlpi_phnum; ++i) {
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

bool MachineCode::only_moves(Extent instructions) const {
  Address at = instructions.begin;
  while (at < instructions.end) {
    const Address size =
        size_of_move(reinterpret_cast<unsigned char*>(memory_at(load_address_ + at)));
    if (size == 0) return false;
    at += size;
  }
  return true;
}

}  // namespace weir::probes
