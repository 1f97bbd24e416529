// Finds the calls in the x86-64 code of the running program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir::probes {

// As in the program's file, so the same wherever that is loaded.
using Address = std::uintptr_t;

struct Extent {
  Address begin = 0;
  Address end = 0;
};

struct Call {
  static constexpr Address size = 5;

  Address returns_to = 0;
  Address target = 0;
};

class MachineCode {
 public:
  MachineCode();

  const std::string& file() const { return file_; }
  std::uintptr_t load_address() const { return load_address_; }
  Extent text() const { return text_; }

  template <class Signature>
  Address address_of(Signature* function) const {
    return reinterpret_cast<std::uintptr_t>(function) - load_address_;
  }

  // Also yields bytes that only look like a call, so take those with a known target.
  std::vector<Call> calls() const;
  // If so, they run straight through.
  bool only_moves(Extent instructions) const;

 private:
  std::string file_;
  std::uintptr_t load_address_ = 0;
  Extent text_;
};

}  // namespace weir::probes
