#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "state/local_store.hpp"

namespace weir::state {

// Entries of a LocalStore in order of time, then key. Their local keys are: a prefix, the
// time, the key. Finding the first costs no scan past those that were removed.
class TimeIndex {
 public:
  struct Entry {
    Timestamp time = 0;
    Bytes key;
  };

  // The prefix must not end in 0xff.
  TimeIndex(LocalStore& local, const Bytes& prefix)
      : local_(local), prefix_(prefix), floor_(prefix) {}
  TimeIndex(LocalStore& local, char prefix) : TimeIndex(local, Bytes(1, prefix)) {}

  // `time` must not be negative.
  Bytes local_key(Timestamp time, BytesView key) const;
  void add(Timestamp time, BytesView key, BytesView value = {});
  void remove(Timestamp time, BytesView key);
  std::optional<Timestamp> first_time();
  std::optional<Entry> first();

 private:
  // Null if there is none.
  const Bytes* find_first();

  LocalStore& local_;
  Bytes prefix_;
  // The entries below the floor. Lowering it for one that is soon gone would have the next scan
  // step over all the deleted ones again.
  std::set<Bytes> early_;
  Bytes floor_;
  enum class Floor : std::uint8_t { unchecked, is_first, above_all };
  Floor state_ = Floor::unchecked;
};

}  // namespace weir::state
