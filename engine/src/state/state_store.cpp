#include "state/state_store.hpp"

#include <utility>

namespace weir::state {

void StateStore::require_loggable(const RecordView& record, std::size_t more_bytes) const {
  if (spec().logged && context_.set.check_changelog)
    context_.set.check_changelog(id(), batch_size(record) + more_bytes, record.timestamp);
}

void StateStore::log(const RecordView& record) {
  if (!spec().logged) return;
  RecordView copy = record;
  if (copy.key) copy.key = local_.uncommitted_arena().copy(*copy.key);
  if (copy.value) copy.value = local_.uncommitted_arena().copy(*copy.value);
  log_in_place(copy);
}

void StateStore::log_in_place(const RecordView& record) {
  if (!spec().logged) return;
  const Headers* headers =
      record.headers.empty()
          ? nullptr
          : &logged_headers_.push_back({record.headers.begin(), record.headers.end()});
  metrics().logged_records.add();
  metrics().logged_bytes.add(static_cast<std::int64_t>(payload_size(record)));
  changelog_.push_back({record, headers});
}

void StateStore::commit() {
  local_.commit();
  changelog_.clear();
  logged_headers_.clear();
}

std::size_t StateStore::uncommitted_bytes() const {
  constexpr std::size_t record_overhead = 112;
  return local_.uncommitted_bytes() + (changelog_.size() * record_overhead);
}

}  // namespace weir::state
