#pragma once

#include "state/stores/indexed_row_store.hpp"

namespace weir::state {

// A row for each timer, whose value is the time that it is due.
class TimerStore final : public IndexedRowStore {
 public:
  explicit TimerStore(const StoreContext& context) : IndexedRowStore(context) {}

  std::optional<Timestamp> due(BytesView key);
  // A null time cancels the timer. `now` is the timestamp of the record that causes the write.
  void set(BytesView key, std::optional<Timestamp> time, Timestamp now);
  std::optional<Timestamp> first_due() { return index().first_time(); }
  std::optional<TimeIndex::Entry> first() { return index().first(); }
  std::int64_t size();

  std::string layout() const override { return "timers"; }

 private:
  std::optional<BytesView> write_locally(BytesView key, std::optional<BytesView> value,
                                         Timestamp timestamp) override;

  // Maintained once size() has first been called.
  std::optional<std::int64_t> size_;
};

}  // namespace weir::state
