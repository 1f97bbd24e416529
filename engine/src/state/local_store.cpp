#include "state/local_store.hpp"

namespace weir {
namespace {

// Roughly what a map node costs. A constant, so that commits fall alike with every standard
// library.
constexpr std::size_t entry_overhead = 96;

}  // namespace

LocalStore::LocalStore(Database& database, const std::string& name)
    : database_(database), prefix_(name + '\0') {}

bool LocalStore::get(BytesView key, Bytes& value) {
  if (const auto pending = pending_.find(key); pending != pending_.end()) {
    const std::optional<Bytes>& written = pending->second;
    if (written) value = *written;
    return written.has_value();
  }
  return database_.get(scratch_key_.assign(prefix_).append(key), value);
}

void LocalStore::put(BytesView key, std::optional<BytesView> value) {
  auto entry = pending_.lower_bound(key);
  if (entry == pending_.end() || entry->first != key) {
    entry = pending_.emplace_hint(entry, key, std::nullopt);
    pending_bytes_ += key.size() + entry_overhead;
  }
  std::optional<Bytes>& written = entry->second;
  pending_bytes_ -= written ? written->size() : 0;
  written = value;
  pending_bytes_ += value ? value->size() : 0;
}

void LocalStore::for_each(const std::function<void(BytesView, BytesView)>& visit) const {
  scan({}, std::nullopt, [&](BytesView key, BytesView value) {
    visit(key, value);
    return true;
  });
}

void LocalStore::scan(BytesView from, std::optional<BytesView> to,
                      const std::function<bool(BytesView, BytesView)>& visit) const {
  if (to && from >= *to) return;
  auto pending = pending_.lower_bound(from);
  const auto end = to ? pending_.lower_bound(*to) : pending_.end();
  const auto cursor =
      database_.scan(Bytes(prefix_).append(from), to ? Bytes(prefix_).append(*to) : end_of_keys());
  for (bool on_disk = cursor->next(); on_disk || pending != end;) {
    const BytesView disk_key = on_disk ? cursor->key().substr(prefix_.size()) : BytesView();
    if (pending != end && (!on_disk || pending->first <= disk_key)) {
      const auto& [key, value] = *pending++;
      if (on_disk && key == disk_key) on_disk = cursor->next();
      if (value && !visit(key, *value)) return;
    } else {
      if (!visit(disk_key, cursor->value())) return;
      on_disk = cursor->next();
    }
  }
}

void LocalStore::drain_into(WriteBatch& batch) {
  for (auto& [key, value] : pending_) {
    batch.push_back({value ? Mutation::Kind::put : Mutation::Kind::erase, prefix_ + key,
                     std::move(value).value_or(Bytes())});
  }
  pending_.clear();
  pending_bytes_ = 0;
}

Mutation LocalStore::erase_range(BytesView from, BytesView to) const {
  return {Mutation::Kind::erase_range, Bytes(prefix_).append(from), Bytes(prefix_).append(to)};
}

Mutation LocalStore::erase_all() const {
  return {Mutation::Kind::erase_range, prefix_, end_of_keys()};
}

Bytes LocalStore::end_of_keys() const {
  Bytes end = prefix_;
  end.back() = '\1';
  return end;
}

}  // namespace weir
