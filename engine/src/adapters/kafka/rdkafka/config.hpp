// The librdkafka properties of each kind of client: Weir's defaults, then the user's settings, then
// what the port's contract rests on.
#pragma once

#include <librdkafka/rdkafka.h>

#include <string>
#include <utility>
#include <vector>

#include "adapters/kafka/rdkafka/settings.hpp"
#include "ports/log.hpp"

namespace weir::kafka {

struct ClientConfig {
  rd_kafka_type_t type = RD_KAFKA_PRODUCER;
  std::string name;
  // Applied in order, so that a later entry also overrides an earlier one under another alias.
  std::vector<std::pair<std::string, std::string>> properties;
};

bool is_bootstrap_property(const std::string& key);

// Throws ConfigError if a setting would break the contract, or if a client would have no brokers.
void require_contract_kept(const KafkaSettings& settings);

// The values that must not reach a log or an error message.
std::vector<std::string> secrets_of(const KafkaSettings& settings);

ClientConfig consumer_config(const KafkaSettings& settings, const std::string& name);
// Whether the user has set how much is fetched from a partition at once. That then stays.
bool sets_fetch_size(const ClientConfig& consumer);
ClientConfig with_fetch_size(ClientConfig consumer, std::size_t bytes);
ClientConfig producer_config(const KafkaSettings& settings, const ProducerOptions& options);
ClientConfig subscriber_config(const KafkaSettings& settings,
                               const GroupSubscription& subscription);
ClientConfig admin_config(const KafkaSettings& settings);
// For asking about `group` without joining it.
ClientConfig group_admin_config(const KafkaSettings& settings, const std::string& group);

}  // namespace weir::kafka
