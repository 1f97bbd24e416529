#include "state/state_store.hpp"

#include <utility>

#include "state/join_buffer.hpp"
#include "state/rewindable_store.hpp"
#include "state/suppress_buffer.hpp"
#include "state/timer_store.hpp"
#include "state/unmatched_store.hpp"
#include "state/version_store.hpp"
#include "state/window_store.hpp"

namespace weir {

void StateStore::log(Record record) {
  if (!spec().logged) return;
  constexpr std::size_t record_overhead = 112;
  const std::size_t bytes = payload_size(record.view());
  changelog_bytes_ += record_overhead + bytes;
  tally().logged_records.add();
  tally().logged_bytes.add(static_cast<std::int64_t>(bytes));
  changelog_.push_back(std::move(record));
}

std::vector<Record> StateStore::take_changelog() {
  changelog_bytes_ = 0;
  return std::exchange(changelog_, {});
}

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

}  // namespace weir
