#pragma once

#include <span>
#include <vector>

#include "coordination/assignor.hpp"

namespace weir {

// The standbys and warm-ups that go with `grants`. None moves while it is of use where it is.
std::vector<Standby> place_standbys(const Situation& situation, std::span<const Grant> grants,
                                    std::span<const Standby> current);

}  // namespace weir
