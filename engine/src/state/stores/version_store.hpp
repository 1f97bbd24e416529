#pragma once

#include "state/stores/indexed_row_store.hpp"

namespace weir::state {

// Each key's values through time. Its row is the latest version; earlier ones, and deletes, are
// kept beside the rows until the index says that no lookup can reach them.
//
// Compaction leaves a changelog only each key's last record. So only a key's latest version is
// logged under that key, and each past version under a key of its own.
//
// Kafka Streams and Weir 0.1.0 log every write under its key, even one that they reject as too old.
// A restore rejects the same writes again, by the store's time: the latest timestamp written, which
// is kept with the data. Such a store is then logged again in today's layout, a part with each
// commit.
class VersionStore final : public IndexedRowStore {
 public:
  explicit VersionStore(const StoreContext& context);

  std::optional<Row> get_as_of(BytesView key, Timestamp time) override;
  std::optional<Row> get_rewound(BytesView key, Timestamp time) override;
  WriteStatus status_of_write(BytesView key, Timestamp timestamp) override;

  std::string layout() const override;
  void restore(const RecordView& record) override;
  void start() override;
  bool wants_commit() const override { return log_again_from_.has_value(); }
  void prepare_commit() override;
  void limit_time(Timestamp limit) override { time_limit_ = limit; }

 private:
  // A past version has a prefix and its timestamp in its key, and a byte before its value.
  std::size_t changelog_overhead() const override { return 32; }

  struct PastVersion {
    Timestamp timestamp = 0;
    // Null for a delete.
    std::optional<Bytes> value;
  };
  // What is restored is in the changelog already.
  enum class Logging : bool { off, on };

  void write(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
             std::span<const Header> headers) override;
  void apply(BytesView key, std::optional<BytesView> value, Timestamp timestamp, WriteStatus place,
             Logging logging);
  void log_again(BytesView local_key, BytesView bytes);
  void log_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp);
  void restore_past(BytesView key, Timestamp timestamp, std::optional<BytesView> logged);
  bool has_row_at(BytesView key, Timestamp timestamp);
  void advance_to(Timestamp time, Logging logging);
  // The least timestamp that is still inside the history.
  Timestamp horizon();
  // Like horizon(), for lookups, which can be further behind than writes may be.
  Timestamp first_kept();
  // The key's latest past version at or before `time`.
  std::optional<PastVersion> find_past(BytesView key, Timestamp time) const;
  void keep_past(BytesView key, std::optional<BytesView> value, Timestamp timestamp,
                 Logging logging);
  void forget_what_precedes(const TimeIndex::Entry& version, Timestamp now, Logging logging);

  Bytes found_;
  // A restore does not know the limit, and forgets only what the changelog says.
  Timestamp time_limit_;
  // Committed: 1 once compaction can take nothing from the changelog that the store needs.
  std::int64_t& compactable_;
  // Until the changelog is compactable: the local key from which to go on logging again.
  std::optional<Bytes> log_again_from_;
};

}  // namespace weir::state
