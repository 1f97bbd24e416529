// What a run is held to, beyond the properties that its configuration promises.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/types.hpp"

namespace weir {

enum class Property : std::uint8_t {
  exactly_once,
  at_least_once,
  restore,
  grace,
  suppress,
  liveness,
  deterministic,
  key_ownership,
  serde,
  order_independent,
  bounded_state,
  result_deadline,
  effects_once,
  operator_laws,
  matches_clean_run,
};

// For one store, when the run has come to rest.
struct StateBudget {
  // Over all partitions. Bytes are those of keys and values.
  std::optional<std::int64_t> entries;
  std::optional<std::int64_t> bytes;
  // How far an entry's timestamp may be behind the latest one in its partition.
  std::optional<Duration> age;
};

// Giving a budget also asks for its property.
struct Checks {
  std::vector<Property> require;

  // For order_independent: by how much event time one partition may trail another. By default, any.
  std::optional<Duration> partition_lag;
  // For bounded_state, by store.
  std::map<std::string, StateBudget> state;
  // For result_deadline: how long, by the wall clock, a result may be held once some input has
  // passed its time. By default a minute.
  std::optional<Duration> result_delay;
  // For effects_once: how often a call may take effect again. By default, never.
  std::optional<std::int64_t> effect_repeats;

  // Stores whose keys are meant to be in several tasks. The joins that read them are exempt too.
  std::vector<std::string> waive_key_ownership;
  // Stores and topics whose serdes are meant to lose something.
  std::vector<std::string> waive_serde;
  // Stores of aggregations whose results are meant to remember rows that are gone, or merges.
  std::vector<std::string> waive_operator_laws;
};

}  // namespace weir
