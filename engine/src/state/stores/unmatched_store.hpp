#pragma once

#include <array>
#include <optional>
#include <set>
#include <vector>

#include "state/row_store.hpp"

namespace weir::state {

// The records of a left or outer join that still wait for a partner, in Kafka Streams' layout: a
// row lists the values with one timestamp, side and key. Weir adds their headers after the list.
// A row is written whole at each change, so a long list goes on in further rows.
class UnmatchedStore final : public RowStore {
 public:
  struct Place {
    Timestamp timestamp = 0;
    bool left = false;
    Bytes key;

    auto operator<=>(const Place&) const = default;
  };
  struct Item {
    Bytes value;
    Headers headers;
  };
  struct Waiting {
    Place place;
    std::vector<Item> items;
  };

  using RowStore::RowStore;

  // `now` is the timestamp of the record that causes the write.
  void add(const Place& place, Item item, Timestamp now);
  void remove(const Place& place, Timestamp now);
  // Takes out the first row, by time, side and key, whose timestamp is below its side's limit.
  std::optional<Waiting> take_before(Timestamp left_limit, Timestamp right_limit, Timestamp now);
  // `never` if the store is empty.
  Timestamp first_timestamp() const;

  std::string layout() const override { return "unmatched"; }
  void start() override;

 private:
  // A place, and the number of one of its rows.
  using RowId = std::pair<Place, std::int32_t>;

  std::set<RowId>& rows_of(bool left) { return rows_.at(left ? 1 : 0); }

  // By side.
  std::array<std::set<RowId>, 2> rows_;
};

}  // namespace weir::state
