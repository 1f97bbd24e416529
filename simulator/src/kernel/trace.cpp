#include "kernel/trace.hpp"

#include <bit>
#include <cstring>

#include "base/binary.hpp"

namespace weir::kernel {

// Eight bytes at a time, since every record of a run goes through here.
void Trace::add_text(std::string_view text) {
  StableHash hash = hash_;
  hash.add(text.size());
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash.add(std::endian::native == std::endian::little ? word : __builtin_bswap64(word));
  }
  hash.add(read_little_endian(text));
  hash_ = hash;
}

}  // namespace weir::kernel
