#pragma once

#include "state/indexed_row_store.hpp"

namespace weir {

// Each key's values through time. Its row is the latest version; earlier ones, and deletes, are
// kept beside the rows until the index says that no look-up can reach them.
//
// Compaction leaves a changelog only each key's last record. So only a key's latest version is
// logged under that key, and each past version under a key of its own.
//
// The store's time is the latest timestamp written. Kafka Streams logs every write under its key,
// even one that it turns away, so that time is kept with the data, and a restore turns the same
// writes away again.
class VersionStore final : public IndexedRowStore {
 public:
  explicit VersionStore(const StoreContext& context) : IndexedRowStore(context) {}

  std::optional<Row> get_as_of(BytesView key, Timestamp time) override;
  Standing standing(BytesView key, Timestamp timestamp) override;

  std::string layout() const override;
  void restore(const RecordView& record) override;

 private:
  struct Version {
    Timestamp timestamp = 0;
    // Null for a delete.
    std::optional<Bytes> value;
  };
  // What is restored is in the changelog already.
  enum class Logging : bool { off, on };

  void write(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
             std::span<const Header> headers) override;
  void apply(BytesView key, std::optional<BytesView> value, Timestamp timestamp, Logging logging);
  void restore_past(BytesView key, Timestamp timestamp, std::optional<BytesView> logged);
  bool has_row_at(BytesView key, Timestamp timestamp);
  void advance_to(Timestamp time, Logging logging);
  // The least timestamp that is still inside the history.
  Timestamp horizon();
  // The last that is not after `time`.
  std::optional<Version> find_past(BytesView key, Timestamp time) const;
  void keep_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                 Logging logging);
  void forget_what_precedes(const TimeIndex::Entry& version, Timestamp now, Logging logging);

  Bytes found_;
};

}  // namespace weir
