#include "state/local_store.hpp"

namespace weir {

LocalStore::LocalStore(Database& database, const std::string& name)
    : database_(database), prefix_(name + '\0'), pending_(prefix_) {}

bool LocalStore::get(BytesView key, Bytes& value) {
  if (const std::optional<std::uint32_t> write = pending_.find(key)) {
    const std::optional<BytesView> written = pending_.value_of(*write);
    if (written) value = *written;
    return written.has_value();
  }
  return database_.get(scratch_key_.assign(prefix_).append(key), value);
}

void LocalStore::for_each(const std::function<void(BytesView, BytesView)>& visit) const {
  scan({}, std::nullopt, [&](BytesView key, BytesView value) {
    visit(key, value);
    return true;
  });
}

void LocalStore::scan(BytesView from, std::optional<BytesView> to, const Visit& visit) const {
  if (to && from >= *to) return;
  const PendingWrites::Sorted& writes = pending_.sorted();
  auto pending = writes.lower_bound(from);
  const auto end = to ? writes.lower_bound(*to) : writes.end();
  const auto cursor =
      database_.scan(Bytes(prefix_).append(from), to ? Bytes(prefix_).append(*to) : end_of_keys());
  for (bool on_disk = cursor->next(); on_disk || pending != end;) {
    const BytesView disk_key = on_disk ? cursor->key().substr(prefix_.size()) : BytesView();
    if (pending != end && (!on_disk || pending_.key_of(*pending) <= disk_key)) {
      const BytesView key = pending_.key_of(*pending);
      const std::optional<BytesView> value = pending_.value_of(*pending++);
      if (on_disk && key == disk_key) on_disk = cursor->next();
      if (value && !visit(key, *value)) return;
    } else {
      if (!visit(disk_key, cursor->value())) return;
      on_disk = cursor->next();
    }
  }
}

void LocalStore::scan_pending(BytesView from, BytesView to, const Visit& visit) const {
  const PendingWrites::Sorted& writes = pending_.sorted();
  for (auto write = writes.lower_bound(from); write != writes.end() && pending_.key_of(*write) < to;
       ++write) {
    const std::optional<BytesView> value = pending_.value_of(*write);
    if (value && !visit(pending_.key_of(*write), *value)) return;
  }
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
