// The lineage of a run's records: from each input record, through stores and topics, to the
// outputs.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "report/event_log.hpp"

namespace weir::report {

using checkers::store_of;

// An index into Journal::inputs, Journal::rows or Lineage::hops.
using Index = std::int64_t;
constexpr Index none = -1;

// A node's stream time, and the input record that moved it there.
struct StreamTime {
  // In place of a record. `none` is a record that a processor made by itself.
  static constexpr Index advance = -2;

  Timestamp time = no_timestamp;
  Index mover = none;
  // The watermarks of upstream tasks keep it short of the mover's timestamp.
  bool limited = false;
};

// A serialized key, in the format of a source's topic or of another node's store.
struct KeyBytes {
  // Null if it is null, or not known.
  const Bytes* bytes = nullptr;
  NodeId node = 0;
};

// What a node did with a record, besides passing it on.
struct Handling {
  enum class Kind : std::uint8_t { dropped, stored, held, matched, wrote, released_in_vain };

  Kind kind = Kind::stored;
  DropReason reason = DropReason::null_key;
  // Of a drop.
  StreamTime clock;
  // The row; or the cause of a drop, in EventLog::causes; or the offset written to.
  Index detail = none;
  std::int32_t partition = 0;
  // The stream time that a held record waits for.
  Timestamp until = no_timestamp;
  // The hop whose children carry it on.
  Index onward = none;
};

// A record at a node; or a departure, which a store emits for any number of records.
struct Hop {
  const EventLog::Event* event = nullptr;
  // Its place in Lineage::hops, which are in order of time.
  Index index = none;
  NodeId node = 0;
  bool departure = false;
  // The input record that gave it its timestamp.
  Index record = none;
  // The node's time, at a departure and in a join of two streams.
  StreamTime clock;
  // The row that left, at a departure.
  Index row = none;
  KeyBytes key;
  // At a departure from a join's buffer, that of the record that was held.
  Timestamp timestamp = no_timestamp;
  // How many of Journal::rows had been written. For a lookup in a global table, how many input
  // records had arrived, and its place in Journal::pages.
  Index updates_before = 0;
  Index page = none;
  std::vector<Handling> handlings;
  Index first_child = none;
  Index last_child = none;
  Index next_sibling = none;
};

struct Lineage {
  using Place = std::pair<const broker::Partition*, Offset>;

  std::deque<Hop> hops;
  // The hops at which a record of the log was read, once in each attempt.
  std::multimap<Place, Index> reads;
  // Each rise of committed stream time, by task and clock_of(). With it, how many input records
  // had arrived.
  std::map<std::pair<TaskId, NodeId>, std::vector<std::pair<Index, StreamTime>>> clocks;

  const Hop& hop(Index index) const { return hops[static_cast<std::size_t>(index)]; }
};

// Both sides of a stream-stream join go by the time of the node that merges them.
NodeId clock_of(const Graph& graph, NodeId node);
// Whether it looks a stream's records up in a table or a global table.
bool is_lookup_join(const Graph& graph, NodeId node);
// The stream time at which a window with this end closes.
Timestamp closing_time(const WindowSpec& windows, Timestamp end);

Lineage trace_lineage(const EventLog& event_log);

}  // namespace weir::report
