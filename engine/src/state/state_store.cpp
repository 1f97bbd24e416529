#include "state/state_store.hpp"

#include <utility>

namespace weir::state {

void StateStore::require_loggable(const RecordView& record, std::size_t more_bytes) const {
  if (spec().logged && context_.set.check_changelog)
    context_.set.check_changelog(id(), batch_size(record) + more_bytes, record.timestamp);
}

void StateStore::log(Record record) {
  if (!spec().logged) return;
  constexpr std::size_t record_overhead = 112;
  const std::size_t bytes = payload_size(record.view());
  changelog_bytes_ += record_overhead + bytes;
  metrics().logged_records.add();
  metrics().logged_bytes.add(static_cast<std::int64_t>(bytes));
  changelog_.push_back(std::move(record));
}

std::vector<Record> StateStore::take_changelog() {
  changelog_bytes_ = 0;
  return std::exchange(changelog_, {});
}

}  // namespace weir::state
