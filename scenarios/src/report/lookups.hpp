// Why a join found nothing for a record, and whether something came later.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "report/lineage.hpp"

namespace weir::report {

class Paths;

// Each Index is an input record, or `none` for one that a processor made by itself.
struct MissingRow {
  enum class Before : std::uint8_t { nothing, deleted, newer, hidden, unread, other_task };

  // As a report shows them.
  std::string key;
  std::string store;
  // What there was for the key, and the record behind that.
  Before before = Before::nothing;
  Index earlier = none;
  std::optional<Index> later;
};

// Records of the other side with the same key.
struct MissingPartner {
  // Within the join's window.
  std::optional<Index> expired;
  std::optional<Index> later;
  bool later_joins = false;
  // Outside it.
  std::optional<Index> nearest;
};

// Knows the committed updates of the tables that streams are joined with, and the records on both
// sides of stream-stream joins.
class Lookups {
 public:
  explicit Lookups(const Paths& paths);

  // These take a hop at a join. They give nothing if its key is null, or not known.
  std::optional<MissingRow> missing_row(const Hop& hop) const;
  std::optional<MissingPartner> missing_partner(const Hop& hop) const;

 private:
  struct Update {
    // To compare with Hop::updates_before.
    Index order = 0;
    Index record = none;
    std::int32_t partition = 0;
    Timestamp timestamp = no_timestamp;
    bool deletes = false;
  };

  void add_updates(const Hop& hop);
  void add_global_updates(NodeId table);
  MissingRow search(NodeId table, const KeyBytes& key, const Hop& lookup) const;
  Format format_of(const KeyBytes& key) const;
  // Keys are compared as people write them, as a topic and a store may encode them differently.
  std::string text_of(const KeyBytes& key) const;

  const Paths& paths_;
  // By the table's node and the key, in order.
  std::map<std::pair<NodeId, std::string>, std::vector<Update>> updates_;
  // By the side's node, the partition and the key.
  std::map<std::tuple<NodeId, std::int32_t, std::string>, std::multimap<Timestamp, const Hop*>>
      sides_;
};

}  // namespace weir::report
