#pragma once

#include <functional>
#include <map>

#include "ports/storage.hpp"

namespace weir::state {

// A scan of a database that is kept in a map.
class MapCursor final : public Cursor {
 public:
  using Entries = std::map<Bytes, Bytes, std::less<>>;

  MapCursor(const Entries& entries, BytesView from, BytesView to)
      : next_(entries.lower_bound(from)), end_(to <= from ? next_ : entries.lower_bound(to)) {}

  bool next() override {
    if (next_ == end_) return false;
    current_ = next_++;
    return true;
  }
  BytesView key() const override { return current_->first; }
  BytesView value() const override { return current_->second; }

 private:
  Entries::const_iterator next_;
  Entries::const_iterator end_;
  Entries::const_iterator current_;
};

}  // namespace weir::state
