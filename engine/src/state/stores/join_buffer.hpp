#pragma once

#include <optional>
#include <utility>

#include "state/stores/suppress_buffer.hpp"
#include "state/stores/time_index.hpp"

namespace weir::state {

// The records of a stream that wait out a join's grace period, in order of time, key and arrival.
// Keys and values on disk are those of the changelog, in Kafka Streams' layout.
class JoinBuffer final : public StateStore {
 public:
  explicit JoinBuffer(const StoreContext& context);

  // The record's own key within that of its changelog.
  static BytesView record_key(BytesView changelog_key);

  void hold(BytesView key, const HeldUpdate& record);
  // Takes out the first record with its key, if its timestamp is at most `limit`.
  std::optional<std::pair<Bytes, HeldUpdate>> release_up_to(Timestamp limit);
  std::optional<Timestamp> first_timestamp() { return records_.first_time(); }

  std::string layout() const override { return "join-buffer"; }
  void restore(const RecordView& record) override;
  void start() override;
  // Under their changelog keys, since records can share their own.
  std::vector<Record> entries() const override;

 private:
  TimeIndex records_;
  std::int64_t& sequence_;
};

}  // namespace weir::state
