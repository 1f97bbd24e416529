#include "state/stores/make_store.hpp"

#include "state/stores/join_buffer.hpp"
#include "state/stores/rewindable_store.hpp"
#include "state/stores/suppress_buffer.hpp"
#include "state/stores/timer_store.hpp"
#include "state/stores/unmatched_store.hpp"
#include "state/stores/version_store.hpp"
#include "state/stores/window_store.hpp"

namespace weir::state {

std::unique_ptr<StateStore> make_store(const StoreContext& context) {
  switch (context.spec.kind) {
    case StoreKind::window:
      return std::make_unique<WindowStore>(context);
    case StoreKind::suppress_buffer:
      return std::make_unique<SuppressBuffer>(context);
    case StoreKind::unmatched:
      return std::make_unique<UnmatchedStore>(context);
    case StoreKind::versioned:
      return std::make_unique<VersionStore>(context);
    case StoreKind::join_buffer:
      return std::make_unique<JoinBuffer>(context);
    case StoreKind::timers:
      return std::make_unique<TimerStore>(context);
    case StoreKind::key_value:
      break;
  }
  return std::make_unique<RewindableStore>(context);
}

}  // namespace weir::state
