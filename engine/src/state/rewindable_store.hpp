#pragma once

#include <functional>

#include "state/row_store.hpp"
#include "state/time_index.hpp"
#include "support/time.hpp"

namespace weir {

// A key-value store whose writes a stream's lookup can see past.
//
// A table cannot wait for a repartition that its own task feeds, as when a stream is joined with
// it, re-keyed and joined again; nor for a stream that waits for such a repartition. So it runs
// ahead, and keeps an undo log: the value that each write replaced, until the time limit says that
// no older record is on its way. The undo log's entries are private rows, so they are logged,
// restored and committed with the table.
class RewindableStore final : public RowStore {
 public:
  // The partition times that place a call in its task's merge of inputs.
  struct Times {
    // Of the table's inputs. No undo log is kept at no_timestamp.
    Timestamp written = no_timestamp;
    // Of the input in hand, if the table can be ahead of that.
    Timestamp read = never;
  };

  explicit RewindableStore(const StoreContext& context);

  // Without this, it is a plain key-value store.
  void follow(std::function<Times()> times) { times_ = std::move(times); }

  std::optional<Row> get_as_of(BytesView key, Timestamp time) override;
  bool is_private(BytesView key) const override;

  void limit_time(Timestamp limit) override;
  bool wants_commit() const override { return has_expired_; }
  void prepare_commit() override;

 private:
  std::size_t changelog_overhead() const override;
  void on_put(BytesView key, bool has_value) override;
  void write_locally(BytesView key, std::optional<BytesView> value, Timestamp timestamp) override;

  std::function<Times()> times_;
  Timestamp limit_ = no_timestamp;
  // Of the undo log. It is not in the changelog.
  TimeIndex index_;
  bool has_expired_ = false;
  Bytes found_;
};

}  // namespace weir
