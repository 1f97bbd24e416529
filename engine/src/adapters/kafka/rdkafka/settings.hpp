#pragma once

#include <map>
#include <string>

namespace weir::kafka {

struct KafkaSettings {
  // librdkafka properties for every client, bootstrap.servers among them.
  std::map<std::string, std::string> common;
  // These override `common` for one kind of client.
  std::map<std::string, std::string> consumer;
  std::map<std::string, std::string> producer;
  std::map<std::string, std::string> admin;
};

// The part of connect_to_kafka's checks that needs no client, and no file that a setting names.
void check_kafka_properties(const KafkaSettings& settings);

}  // namespace weir::kafka
