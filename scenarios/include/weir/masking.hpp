// Keeps personal data out of what `weir record` writes:
//
//   .mask = [](weir::InputRecord& record, const weir::Pseudonyms& pseudonym) {
//     if (record.key) record.key = pseudonym(*record.key);
//     record.headers.clear();
//   }
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "weir/input.hpp"

namespace weir {

// Equal bytes get equal pseudonyms wherever they stand, so joins still match. Without the secret, a
// pseudonym gives away no more than a partition, even to someone who can guess what it stands for.
class Pseudonyms {
 public:
  // As a key, a pseudonym goes where its original does in a topic with any of those numbers of
  // partitions. Throws Error if too few strings could.
  Pseudonyms(BytesView secret, const std::vector<std::int32_t>& partition_counts);

  // 16 hexadecimal digits.
  std::string operator()(BytesView bytes) const;

 private:
  std::array<std::uint64_t, 2> key_{};
  std::int32_t partitions_ = 1;
};

// Gets every record of a recording, inputs and outputs; a windowed key comes without its window. It
// may change the key, the value and the headers, and must give the same for the same.
using Mask = std::function<void(InputRecord& record, const Pseudonyms& pseudonym)>;

}  // namespace weir
