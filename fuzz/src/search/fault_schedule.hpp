#pragma once

#include <span>

#include "process/trial_run.hpp"
#include "search/moves.hpp"
#include "weir/random.hpp"

namespace weir::searching {

// Feeds `records` to the rehearsal, in order and in slices, with faults between and within them.
//
// Each schedule switches some kinds of fault off, since a bug that needs three of one kind in a row
// is rarely met when all kinds compete. Some switch them all off: most mistakes need none.
void play_fault_schedule(process::TrialRun& trial_run, std::span<const InputRecord> records,
                         Random& random, Moves without = {});

}  // namespace weir::searching
