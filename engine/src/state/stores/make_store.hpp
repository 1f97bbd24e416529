#pragma once

#include <memory>

#include "state/state_store.hpp"

namespace weir::state {

std::unique_ptr<StateStore> make_store(const StoreContext& context);

}  // namespace weir::state
