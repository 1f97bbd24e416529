// The properties of the plain clients. Both readers throw ConfigError.
#pragma once

#include <cstdint>
#include <string>

#include "ports/log.hpp"
#include "weir/process.hpp"

namespace weir::plain {

enum class Reset : std::uint8_t { earliest, latest, none };

struct ConsumerSettings {
  // Its topics are left empty.
  GroupSubscription subscription;
  bool auto_commit = true;
  Duration auto_commit_interval{5'000};
  // For a partition with no committed offset, and for one whose position is outside its log.
  Reset without_offset = Reset::earliest;
  Reset out_of_range = Reset::none;
  std::size_t max_poll_records = 500;
  Duration call_timeout{60'000};
};

struct ProducerSettings {
  ProducerOptions options;
  // librdkafka's own way, and not Java's.
  bool partitions_by_crc32 = false;
  Duration call_timeout{60'000};
};

ConsumerSettings consumer_settings(const Properties& properties, const std::string& process_name);
ProducerSettings producer_settings(const Properties& properties, const std::string& process_name);

// Whether a client takes this property, which connect() then must not.
bool is_client_property(const std::string& name);

}  // namespace weir::plain
