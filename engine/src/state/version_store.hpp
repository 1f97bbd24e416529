#pragma once

#include "state/indexed_row_store.hpp"

namespace weir {

// Each key's values through time. Its row is the latest version; earlier ones, and deletes, are
// kept beside the rows until the index says that no look-up can reach them.
//
// The store's time is the latest timestamp written. Kafka Streams logs even a write that it turns
// away, so that time is kept with the data, and a restore turns the same writes away again.
class VersionStore final : public IndexedRowStore {
 public:
  explicit VersionStore(const StoreContext& context) : IndexedRowStore(context) {}

  std::optional<Row> get_as_of(BytesView key, Timestamp time) override;
  Standing standing(BytesView key, Timestamp timestamp) override;

  std::string layout() const override;

 private:
  struct PastVersion {
    Timestamp timestamp = 0;
    std::optional<Bytes> value;
  };

  void write_locally(BytesView key, std::optional<BytesView> value, Timestamp timestamp) override;
  // The least timestamp that is still inside the history.
  Timestamp horizon();
  // The last that is not after `time`.
  std::optional<PastVersion> find_past(BytesView key, Timestamp time) const;
  void keep_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp);
  void forget_what_precedes(const TimeIndex::Entry& version);

  Bytes found_;
};

}  // namespace weir
