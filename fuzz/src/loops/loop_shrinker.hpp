#pragma once

#include "loops/loop_run.hpp"

namespace weir {

// The smallest scenario found that fails in the same way as `failing`, within a fixed effort.
LoopScenario shrink_loops(const plain::detail::LoopTest& test, LoopJudge& judge,
                          LoopScenario failing, const run::Failure& failure);

}  // namespace weir
