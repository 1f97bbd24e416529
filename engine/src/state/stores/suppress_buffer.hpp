#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/java_hash_order.hpp"
#include "state/state_store.hpp"

namespace weir::state {

// The latest update of a key, held back.
struct HeldUpdate {
  // The update is due once stream time is far enough past this.
  Timestamp buffer_time = no_timestamp;
  Timestamp timestamp = no_timestamp;
  // The table's value from before the key was first held.
  std::optional<Bytes> prior_value;
  std::optional<Bytes> old_value;
  std::optional<Bytes> value;
  std::string topic;
  std::int32_t partition = -1;
  Offset offset = -1;
  Headers headers;

  // The value of a changelog record, in version 3 of Kafka Streams' layout.
  Bytes encode() const;
  static HeldUpdate decode(BytesView bytes);
};

// Held updates in order of buffer time, then key. All are in memory; the copy on disk spares a
// restart from reading the whole changelog. A key is logged once a commit, however often it
// changed, and the keys come in Kafka Streams' order.
class SuppressBuffer final : public StateStore {
 public:
  using StateStore::StateStore;

  // A key that is held already keeps its buffer time and prior value.
  void hold(BytesView key, HeldUpdate update);
  // The buffer time and key of the first update, if there is any.
  std::optional<std::pair<Timestamp, BytesView>> first() const;
  std::pair<Bytes, HeldUpdate> release_first();
  // Keeps the first update out of the order until its key is held again.
  void set_first_aside() { by_time_.erase(by_time_.begin()); }

  // Null if the key is not held.
  const HeldUpdate* find(BytesView key) const;
  std::size_t size() const { return held_.size(); }
  // As Kafka Streams counts them, so that a bound means the same.
  std::size_t bytes() const { return bytes_; }

  std::string layout() const override { return "suppress"; }
  void restore(const RecordView& record) override;
  void start() override;
  void prepare_commit() override;
  std::size_t uncommitted_bytes() const override;
  std::vector<Record> entries() const override;

 private:
  void insert(BytesView key, HeldUpdate update);
  void update_size_metrics() const;
  // False if the key has changed already since the last commit.
  bool mark_changed(BytesView key);

  std::map<Bytes, HeldUpdate, std::less<>> held_;
  // The views are of held_'s keys.
  std::set<std::pair<Timestamp, BytesView>> by_time_;
  std::set<Bytes, std::less<>> changed_;
  // Views of the keys in changed_, in order of first change.
  std::vector<BytesView> to_log_;
  JavaHashOrder log_order_;
  std::size_t changed_bytes_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace weir::state
