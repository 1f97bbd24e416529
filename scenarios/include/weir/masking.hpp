// Keeps personal data out of what `weir record` writes:
//
//   .mask = [](weir::InputRecord& record, const weir::Pseudonyms& pseudonym) {
//     if (record.key) record.key = pseudonym(*record.key);
//     record.headers.clear();
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "weir/input.hpp"

namespace weir {

// Equal bytes get equal pseudonyms, wherever they stand, so joins still match. Without the secret,
// nobody can tell what a pseudonym stands for, even by guessing.
class Pseudonyms {
 public:
  explicit Pseudonyms(BytesView secret);

  // 16 lower-case letters and digits. For each number of partitions in use, it is in the same
  // partition as `bytes` are: see keep_partitions().
  std::string operator()(BytesView bytes) const;

  // For Weir itself: keys are placed in topics of that many partitions, by that producer.
  void keep_partitions(std::int32_t count, ProducerKind producer);

 private:
  std::string secret_;
  std::vector<std::pair<std::int32_t, ProducerKind>> placements_;
};

// Gets every record of a recording: inputs, outputs and stores' changelogs. It may change the key,
// the value and the headers, and must give the same for the same.
using Mask = std::function<void(InputRecord& record, const Pseudonyms& pseudonym)>;

}  // namespace weir
