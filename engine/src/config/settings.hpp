#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "weir/config.hpp"
#include "weir/types.hpp"

namespace weir {

using Properties = std::map<std::string, std::string>;

// A Config with its defaults filled in, in the types that the engine uses.
struct Settings {
  std::string application_id;
  std::string application_version;
  std::string client_id;
  std::string state_dir;
  bool exactly_once = false;
  bool skips_undecodable = false;

  Duration commit_interval{0};
  Duration transaction_timeout{0};
  Duration session_timeout{10'000};
  Duration task_timeout{300'000};
  Duration startup_timeout{15'000};
  Duration shutdown_timeout{0};
  // -1 does not even wait for records that are on their way.
  Duration max_task_idle{0};
  std::optional<Duration> idle_advance;

  std::size_t cache_bytes = 10'485'760;
  std::size_t uncommitted_bytes = 67'108'864;

  std::int32_t replication_factor = -1;
  // Empty is "for ever".
  std::optional<Duration> additional_window_retention = Duration(86'400'000);
  // For repartition topics and changelogs.
  Properties topic;

  // For librdkafka.
  Properties client;
  Properties consumer;
  Properties producer;
  Properties admin;

  // Throws ConfigError for properties that contradict each other.
  static Settings from(const Config& config);
};

// Throws ConfigError unless `name` is known and `value` suits it.
void check_property(const std::string& name, const std::string& value);

}  // namespace weir
