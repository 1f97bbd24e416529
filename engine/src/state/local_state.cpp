#include "state/local_state.hpp"

#include <algorithm>

#include "state/store_data.hpp"

namespace weir::state {

LocalState::LocalState(Database* database, std::size_t sharers)
    : database_(database),
      sharers_(sharers),
      room_(database != nullptr ? static_cast<std::ptrdiff_t>(memory_limit()) : 0) {}

LocalState::~LocalState() {
  if (charged_ != 0) database_->charge_row_memory(-charged_);
}

StoreData& LocalState::data_of(const StoreSpec& spec, const KeyShape& shape) {
  if (const auto found = stores_.find(spec.name); found != stores_.end()) return *found->second;
  auto data = std::make_unique<StoreData>(spec.persistent ? database_ : nullptr, spec.name, shape,
                                          spec.sizes.buffer_entries, room_);
  StoreData& made = *stores_.emplace(spec.name, std::move(data)).first->second;
  if (made.is_persistent()) persistent_.push_back(&made);
  return made;
}

std::uint64_t LocalState::approximate_bytes(const StoreSpec& spec) const {
  if (database_ == nullptr) return 0;
  return database_->approximate_bytes(spec.name + '\0', spec.name + '\1');
}

bool LocalState::has_uncommitted() const {
  return std::ranges::any_of(persistent_,
                             [](StoreData* data) { return data->table().has_changes(); });
}

bool LocalState::has_unsaved() const {
  return std::ranges::any_of(persistent_, &StoreData::has_unsaved);
}

std::size_t LocalState::memory_bytes() const {
  std::size_t bytes = 0;
  for (const StoreData* data : persistent_) bytes += data->memory_bytes();
  return bytes;
}

bool LocalState::is_full() const {
  if (persistent_.empty()) return false;
  const std::size_t bytes = memory_bytes();
  return (bytes > 0 && bytes >= memory_limit()) ||
         std::ranges::any_of(persistent_, &StoreData::has_too_many_rows);
}

WriteBatch LocalState::take_unsaved() {
  WriteBatch batch;
  // With room for each store's checkpoint.
  std::size_t count = stores_.size();
  for (StoreData* data : persistent_) {
    data->save_ranges(batch);
    count += data->table().unsaved_count();
  }
  batch.reserve(batch.size() + count);
  for (StoreData* data : persistent_) data->save_rows(batch);
  return batch;
}

// Half is freed at once, so that the next checkpoint is not a small one.
void LocalState::make_room(bool all) {
  if (!is_full()) return;
  const std::size_t target = all ? 0 : memory_limit() / 2;
  const double kept =
      std::min(1.0, static_cast<double>(target) / static_cast<double>(memory_bytes()));
  for (StoreData* data : persistent_)
    data->evict(static_cast<std::size_t>(kept * static_cast<double>(data->memory_bytes())));
  // The filters of evicted keys have grown, and can fill a small share by themselves.
  if (is_full()) {
    for (StoreData* data : persistent_) data->evict(0);
  }
  charge_memory();
}

void LocalState::charge_memory() {
  if (database_ == nullptr) return;
  const auto bytes = static_cast<std::ptrdiff_t>(memory_bytes());
  database_->charge_row_memory(bytes - charged_);
  charged_ = bytes;
  room_ = static_cast<std::ptrdiff_t>(memory_limit()) - bytes;
}

}  // namespace weir::state
