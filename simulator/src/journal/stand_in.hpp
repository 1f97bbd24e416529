#pragma once

#include "journal/journal.hpp"
#include "journal/system_recorder.hpp"

namespace weir::journal {

// Plays the outside service for one call of an effect, and appends the outcome to journal.calls.
// True if the call has met an armed fault.
bool call_stand_in(Journal& journal, SystemRecorder& system, const detail::EffectCall& effect);

}  // namespace weir::journal
