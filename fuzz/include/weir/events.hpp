// Input for a search, from RapidCheck generators:
//
//   weir::events("orders", weir::names(), any_order(), {.duplicates = true})
//
// The generators say what a key and a value can be. Weir arranges them into the streams that break
// topologies: a few hot keys among fresh ones, equal timestamps, times on the edges of the
// topology's windows, and disorder inside and beyond their grace periods.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/event_source.hpp"
#include "weir/random.hpp"
#include "weir/topology.hpp"

namespace weir {

// `hot` keys are a few that come again and again. Topics with one generator have the same ones, so
// that their records meet in a join. A `fresh` key never comes twice in its topic.
enum class Keys : std::uint8_t { mixed, hot, fresh };

// What a topic's producers can do. The search never goes beyond it.
struct EventShape {
  Keys keys = Keys::mixed;
  // In one run. By default, most runs have up to 40, and a few up to 1,200.
  std::optional<int> most_records;
  // How far a record's time can be behind an earlier one's. By default, any amount.
  std::optional<Duration> disorder;
  // The usual time between two records. By default it suits the topology's windows.
  std::optional<Duration> spacing;
  bool equal_timestamps = true;

  // An earlier record comes again, with its timestamp, as far as `disorder` allows.
  bool duplicates = false;
  // Null values, null keys, and values with broken bytes.
  bool tombstones = false;
  bool null_keys = false;
  bool undecodable = false;
};

// For input that events() cannot describe, such as a payment that follows its order.
class Script {
 public:
  template <class K, class V>
  void add(const std::string& topic, const NewRecord<K, V>& record) {
    records_.push_back(detail::encoded(
        record, detail::codecs_for(layouts_, detail::Place::input, topic, TestSerdes<K, V>())));
  }

  // A record that the others depend on, such as the stock that they order. Shrinking keeps it.
  template <class K, class V>
  void given(const std::string& topic, const NewRecord<K, V>& record) {
    given_.push_back(records_.size());
    add(topic, record);
  }

 private:
  friend struct detail::Access;
  Script(const detail::Layouts& layouts, std::vector<InputRecord>& records,
         std::vector<std::size_t>& given)
      : layouts_(layouts), records_(records), given_(given) {}

  const detail::Layouts& layouts_;
  std::vector<InputRecord>& records_;
  std::vector<std::size_t>& given_;
};

namespace detail {

// Either `script`, or all the rest.
struct EventSource {
  std::string topic;
  EventShape shape;
  std::function<MakeRecord(const Layouts&)> bind;
  std::function<void(Script&)> script;
};

// Returns a function that draws one run's input. Throws Error if the events do not fit the
// topologies.
std::function<std::vector<InputRecord>(Random&)> input_generator(
    const std::vector<Topology>& topologies, const std::vector<EventSource>& all);

}  // namespace detail

// From events() or scripted().
using Events = detail::EventSource;

// K and V are the types that the topology reads the topic as, and its serdes write them.
template <class K, class V>
Events events(const std::string& topic, rc::Gen<K> keys, rc::Gen<V> values,
              const EventShape& shape = {}) {
  return {
      topic, shape,
      [topic, keys = std::move(keys), values = std::move(values)](const detail::Layouts& layouts) {
        return detail::record_maker(layouts, topic, keys, values);
      }};
}

// `write` is called for each run, and draws with RapidCheck's `*generator`. Its records keep their
// order. Shrinking leaves some out, and calls it again with simpler draws.
inline Events scripted(std::function<void(Script&)> write) {
  Events events;
  events.script = std::move(write);
  return events;
}

// Keys that read well in a report: the prefix and a number below a thousand.
rc::Gen<std::string> names(const std::string& prefix = "k");

// For RegisteredTopology::inputs.
std::function<std::vector<InputRecord>(Random&)> inputs_for(TopologyFactory topology,
                                                            std::vector<Events> all);

}  // namespace weir
