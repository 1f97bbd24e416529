#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kafka/closed_port.hpp"
#include "kafka/kafka_world.hpp"
#include "weir/errors.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

using Section = std::map<std::string, std::string> kafka::KafkaSettings::*;

class Settings : public testing::Test {
 protected:
  auto connecting_with(Section section, const std::string& key, const std::string& value) {
    kafka::KafkaSettings settings = settings_;
    (settings.*section)[key] = value;
    return [this, settings] { kafka::connect_to_kafka(settings, logger_); };
  }

  ClosedPort port_;
  kafka::KafkaSettings settings_ = settings_for(port_.address());
  RecordingLogger logger_;
};

TEST_F(Settings, ThoseThatWouldBreakTheContractOrAreUnknownAreRefusedByName) {
  const std::map<std::string, std::string> wrong{{"acks", "1"},
                                                 {"request.required.acks", "0"},
                                                 {"topic.acks", "1"},
                                                 {"allow.auto.create.topics", "true"},
                                                 {"auto.offset.reset", "latest"},
                                                 {"enable.auto.commit", "true"},
                                                 {"enable.idempotence", "false"},
                                                 {"group.id", "mine"},
                                                 {"group.instance.id", "mine"},
                                                 {"group.protocol", "consumer"},
                                                 {"isolation.level", "read_uncommitted"},
                                                 {"message.timeout.ms", "100"},
                                                 {"transactional.id", "mine"},
                                                 {"no.such.property", "1"},
                                                 {"fetch.min.bytes", "many"}};
  for (const Section section : {&kafka::KafkaSettings::common, &kafka::KafkaSettings::consumer,
                                &kafka::KafkaSettings::producer, &kafka::KafkaSettings::admin}) {
    for (const auto& [key, value] : wrong) {
      EXPECT_THAT(connecting_with(section, key, value),
                  ThrowsMessage<ConfigError>(HasSubstr("'" + key + "'")));
    }
  }
}

TEST_F(Settings, OneThatClashesWithIdempotenceIsRefusedAtOnce) {
  EXPECT_THAT(connecting_with(&kafka::KafkaSettings::producer, "max.in.flight", "6"),
              ThrowsMessage<ConfigError>(HasSubstr("max.in.flight")));
}

TEST_F(Settings, BrokersAreRequired) {
  EXPECT_THAT(connecting_with(&kafka::KafkaSettings::common, "bootstrap.servers", ""),
              ThrowsMessage<ConfigError>(HasSubstr("bootstrap.servers")));
}

TEST_F(Settings, TuningAndRepeatsOfWeirsOwnValuesAreTaken) {
  settings_.common["socket.timeout.ms"] = "30000";
  settings_.producer = {{"acks", "all"}, {"linger.ms", "20"}, {"compression.type", "lz4"}};
  settings_.consumer = {{"isolation.level", "read_committed"}, {"fetch.wait.max.ms", "100"}};

  const auto log = kafka::connect_to_kafka(settings_, logger_);
  EXPECT_NO_THROW(log->make_producer({.name = "worker", .transactional = true}));
}

TEST_F(Settings, SecretsStayOutOfTheLog) {
  // The client's rack is one of the values that librdkafka prints when it dumps its settings.
  settings_.common.insert({{"security.protocol", "sasl_plaintext"},
                           {"sasl.mechanism", "PLAIN"},
                           {"sasl.username", "ada"},
                           {"sasl.password", "hunter2"},
                           {"client.rack", "rack-hunter2"},
                           {"debug", "all"}});
  kafka::connect_to_kafka(settings_, logger_)->make_consumer("reader");

  EXPECT_THAT(logger_.lines(),
              AllOf(Contains(HasSubstr("rack-[redacted]")), Each(Not(HasSubstr("hunter2")))));
}

}  // namespace
}  // namespace weir::contract
