#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/error_policy.hpp"
#include "config/sizes.hpp"
#include "weir/config.hpp"
#include "weir/types.hpp"

namespace weir {
enum class OffsetReset : std::uint8_t;
}

namespace weir::config {

using Properties = std::map<std::string, std::string>;

constexpr const char* guarantee_property = "processing.guarantee";
constexpr const char* accepted_losses_property = "accept.state.loss";

constexpr const char* guarantee_name(bool exactly_once) {
  return exactly_once ? "exactly_once_v2" : "at_least_once";
}

// A Config with its defaults filled in, in the types that the engine uses.
struct Settings {
  std::string application_id;
  std::string application_version;
  std::string client_id;
  std::string state_dir;
  bool exactly_once = true;
  ErrorPolicy errors;
  // A worker that fails or hangs is replaced, and the instance keeps running.
  bool replaces_workers = false;
  // If this is not set, a new input is read from its start, and a gap in an input stops the
  // instance.
  std::optional<OffsetReset> offset_reset;
  // accept.state.loss: stores and repartition topics, by the topology's names for them.
  std::set<std::string> accepted_losses;

  std::size_t workers = 1;
  std::size_t standby_replicas = 0;
  std::size_t max_warmups = 2;
  std::int64_t acceptable_lag = 10'000;
  Duration restart_delay{0};
  // application.server.
  std::string endpoint;
  Duration query_lease{0};

  Duration commit_interval{100};
  // How long an output may wait for its commit. At-least-once keeps that short at any interval.
  Duration transaction_interval{0};
  Duration transaction_timeout{0};
  Duration session_timeout{10'000};
  Duration task_timeout{300'000};
  Duration startup_timeout{15'000};
  Duration shutdown_timeout{0};
  // max.poll.interval.ms.
  Duration longest_step{300'000};
  Duration purge_interval{30'000};
  Duration cleanup_delay{600'000};
  // -1 does not even wait for records that are on their way.
  Duration max_task_idle{0};
  std::optional<Duration> idle_advance;

  std::size_t cache_bytes = 10'485'760;
  std::size_t uncommitted_bytes = 67'108'864;
  std::size_t input_buffer_bytes = 67'108'864;
  std::size_t rocksdb_bytes = 268'435'456;
  Sizes sizes;

  std::int32_t replication_factor = -1;
  // How much longer than its store a changelog keeps a window, in stream time.
  Duration additional_window_retention{0};
  // producer.message.max.bytes.
  std::optional<std::size_t> max_record_bytes;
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

// Unlike Settings::from(), these two take a config with no application.id.
bool is_exactly_once(const Config& config);
ErrorPolicy error_policy_of(Config config);

// Throws ConfigError unless `name` is known and `value` suits it.
void check_property(const std::string& name, const std::string& value);

// All names of the setting, from the highest precedence to the lowest. Empty if it has only one.
std::span<const std::string_view> synonyms_of(std::string_view name);

using PropertyList = std::vector<std::pair<std::string, std::string>>;
// Sets properties that come from one place, such as a file. They override what `config` has under
// any synonym. Between synonyms in the list, the name with the higher precedence wins.
void override_with(Config& config, const PropertyList& properties);

}  // namespace weir::config
