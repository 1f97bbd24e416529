#pragma once

#include <array>
#include <optional>
#include <set>
#include <vector>

#include "state/row_store.hpp"

namespace weir {

// The records of a left or outer join that still wait for a partner, in Kafka Streams' layout: a
// row lists the values with one timestamp, side and key. Their keys are also in memory, by side.
class UnmatchedStore final : public RowStore {
 public:
  struct Place {
    Timestamp timestamp = 0;
    bool left = false;
    Bytes key;
  };
  struct Waiting {
    Place place;
    std::vector<Bytes> values;
  };

  using RowStore::RowStore;

  // `now` is the timestamp of the record that causes the write.
  void add(const Place& place, BytesView value, Timestamp now);
  void remove(const Place& place, Timestamp now);
  // Takes out the first row, by time, side and key, whose timestamp is below its side's limit.
  std::optional<Waiting> take_before(Timestamp left_limit, Timestamp right_limit, Timestamp now);

  std::string layout() const override { return "unmatched"; }
  void start() override;

 private:
  void write(const Bytes& key, std::optional<BytesView> list, Timestamp now);

  std::array<std::set<Bytes>, 2> keys_;
};

}  // namespace weir
