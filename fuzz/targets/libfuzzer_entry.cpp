#include <cstddef>
#include <cstdint>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weir::targets::WEIR_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
