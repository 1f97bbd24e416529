#pragma once

#include <functional>

#include "base/time.hpp"
#include "state/row_store.hpp"
#include "state/stores/time_index.hpp"

namespace weir::state {

// A key-value store that can give a lookup the row of an earlier time.
//
// A table cannot wait for a repartition that its own task feeds, as when a stream is joined with
// it, re-keyed and joined again. So it runs ahead, and keeps an undo log: the value that each write
// replaced, until the time limit says that no older record is on its way. The undo log's entries
// are private rows, so they are logged, restored and committed with the table.
class RewindableStore final : public RowStore {
 public:
  explicit RewindableStore(const StoreContext& context);

  static bool is_undo_key(BytesView key);

  // `write_time` gives the partition time of the table's inputs, or no_timestamp for a write that
  // gets no entry. Without it, this is a plain key-value store.
  void keep_undo_log(std::function<Timestamp()> write_time) { write_time_ = std::move(write_time); }

  std::optional<Row> get_rewound(BytesView key, Timestamp time) override;
  bool is_private(BytesView key) const override { return is_undo_key(key); }

  void limit_time(Timestamp limit) override;
  bool wants_commit() const override { return has_expired_; }
  void prepare_commit() override;

 private:
  std::size_t changelog_overhead() const override;
  void on_put(BytesView key, bool has_value) override;
  std::optional<BytesView> write_locally(BytesView key, std::optional<BytesView> value,
                                         Timestamp timestamp) override;

  std::function<Timestamp()> write_time_;
  Timestamp limit_ = no_timestamp;
  // The undo log's entries by time. The index is not in the changelog.
  TimeIndex index_;
  bool has_expired_ = false;
  Bytes found_;
};

}  // namespace weir::state
