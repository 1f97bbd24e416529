#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>
#include <weir/topology.hpp>

namespace weir::testing_support {

// What the user's code in one driver has seen, and keeps outside its stores.
struct Witness {
  std::vector<std::string> calls;
  // How many more calls throw a RetryableError.
  int failures = 0;
  // Whether the next record that a processor gets makes it sleep.
  bool is_slow = false;
  // A call has slept or failed for those reasons, which no replay has.
  bool was_disturbed = false;

  bool fails() {
    if (failures == 0) return false;
    --failures;
    was_disturbed = true;
    return true;
  }
};

// Keys and values are strings. A value of "bad" makes some functions throw, and "undecodable" the
// serde of the inputs. The only effect is "notify".
Topology random_topology(std::uint64_t seed, const std::shared_ptr<Witness>& witness);

}  // namespace weir::testing_support
