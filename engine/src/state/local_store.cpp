#include "state/local_store.hpp"

#include <utility>

namespace weir::state {
namespace {

constexpr std::size_t most_empty_ranges = 32'768;

}  // namespace

LocalStore::LocalStore(Database& database, const std::string& name, const config::Sizes& sizes)
    : database_(database),
      sizes_(sizes),
      prefix_(name + '\0'),
      pending_(prefix_),
      empty_(sizes.buffer(most_empty_ranges)) {}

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

std::optional<Bytes> LocalStore::first_key(BytesView from, std::optional<BytesView> to) const {
  std::optional<Bytes> first;
  scan(from, to, [&](BytesView key, BytesView /*value*/) {
    first = key;
    return false;
  });
  return first;
}

// Merges the pending writes with the disk's rows, and notes the long runs of tombstones between
// them. A key whose rows keep being replaced would otherwise cost more at each scan.
class LocalStore::Scan {
 public:
  Scan(const LocalStore& store, BytesView from, bool with_disk, const Visit& visit)
      : store_(store), with_disk_(with_disk), visit_(visit), gap_from_(from) {}

  // False once the visitor has returned false.
  bool read(BytesView from, std::optional<BytesView> to) {
    if (to && from >= *to) return true;
    const PendingWrites& writes = store_.pending_;
    auto pending = writes.sorted().lower_bound(from);
    const auto end = to ? writes.sorted().lower_bound(*to) : writes.sorted().end();
    const Bytes& prefix = store_.prefix_;
    const std::unique_ptr<Cursor> disk =
        with_disk_ ? store_.database_.scan(Bytes(prefix).append(from),
                                           to ? Bytes(prefix).append(*to) : store_.end_of_keys())
                   : nullptr;

    for (bool on_disk = disk && disk->next(); on_disk || pending != end;) {
      const BytesView disk_key = on_disk ? disk->key().substr(prefix.size()) : BytesView();
      const bool is_pending = pending != end && (!on_disk || writes.key_of(*pending) <= disk_key);
      const BytesView key = is_pending ? writes.key_of(*pending) : disk_key;
      const std::optional<BytesView> value =
          is_pending ? writes.value_of(*pending++) : std::optional(disk->value());
      tombstones_ += (value ? 0 : 1) + (disk ? disk->tombstones_passed() : 0);
      if (value) {
        end_gap(key);
        gap_from_.assign(key).push_back('\0');
        if (!visit_(key, *value)) return false;
      }
      if (on_disk && key == disk_key) on_disk = disk->next();
    }
    if (disk) tombstones_ += disk->tombstones_passed();
    return true;
  }

  // The gap now has a range in it that was known already, and is to be merged with that.
  void jump() { tombstones_ = long_run; }

  void end_gap(BytesView key) {
    if (std::exchange(tombstones_, 0) >= store_.sizes_.buffer(long_run))
      store_.empty_.add(gap_from_, key);
  }

 private:
  static constexpr std::size_t long_run = 8;

  const LocalStore& store_;
  bool with_disk_;
  const Visit& visit_;
  // Just after the last row that was visited.
  Bytes gap_from_;
  std::size_t tombstones_ = 0;
};

void LocalStore::scan(BytesView from, std::optional<BytesView> to, const Visit& visit,
                      bool with_disk) const {
  Scan scan(*this, from, with_disk, visit);
  Bytes after_jump;
  while (std::optional<EmptyRanges::Range> empty = empty_.first_ending_after(from)) {
    if (to && empty->from >= *to) break;
    if (!scan.read(from, empty->from)) return;
    scan.jump();
    from = after_jump = std::move(empty->to);
  }
  if (scan.read(from, to) && to) scan.end_gap(*to);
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

}  // namespace weir::state
