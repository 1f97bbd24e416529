#pragma once

#include <span>
#include <vector>

#include "coordination/assignor.hpp"

namespace weir::coordination {

// The standbys and warm-ups that go with `grants`. None moves while it is of use where it is.
std::vector<shared::Standby> place_standbys(const Situation& situation,
                                            std::span<const shared::Grant> grants,
                                            std::span<const shared::Standby> current);

}  // namespace weir::coordination
