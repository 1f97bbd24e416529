#include "kafka/kafka_world.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <random>
#include <stdexcept>

#include "contract/log_world.hpp"
#include "kafka/raw_client.hpp"

namespace weir::contract {
namespace {

using namespace std::chrono_literals;

class KafkaWorld final : public LogWorld {
 public:
  KafkaWorld() = default;
  KafkaWorld(const KafkaWorld&) = delete;
  KafkaWorld& operator=(const KafkaWorld&) = delete;

  ~KafkaWorld() override {
    if (!testing::Test::HasFailure()) return;
    for (const std::string& line : logger_.lines()) std::cerr << line << '\n';
  }

  Log& connect() override {
    return *connections_.emplace_back(kafka::connect_to_kafka(settings_for(brokers_), logger_));
  }

  void pass_time() override { connections_.front()->wait(10ms); }

  Duration now() override {
    return std::chrono::duration_cast<Duration>(
        std::chrono::steady_clock::now().time_since_epoch());
  }

  Timestamp wall_clock() override {
    return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

  std::string unique_name(const std::string& prefix) override {
    return fmt::format("{}-{:08x}{:08x}", prefix, entropy_(), entropy_());
  }

  // A broker cannot be told to compact; its cleaner comes by twice a second.
  void compact(const std::string& /*topic*/) override { connections_.front()->wait(100ms); }

  void delete_records_before(const TopicPartition& partition, Offset offset) override {
    RawClient(brokers_).delete_records_before(partition, offset);
  }

  void delete_topic(const std::string& topic) override { RawClient(brokers_).delete_topic(topic); }
  void add_partitions(const std::string& topic, std::int32_t total) override {
    RawClient(brokers_).add_partitions(topic, total);
  }
  void delete_group(const std::string& group) override { RawClient(brokers_).delete_group(group); }
  // A broker does that by itself, once a second.
  void apply_retention() override {}

 private:
  const std::string brokers_ = test_brokers();
  std::random_device entropy_;
  RecordingLogger logger_;
  std::vector<std::unique_ptr<kafka::KafkaLog>> connections_;
};

}  // namespace

std::string test_brokers() {
  const char* const brokers = std::getenv("WEIR_TEST_BROKERS");
  if (brokers == nullptr || *brokers == '\0') {
    throw std::runtime_error(
        "this test needs a broker; run: export WEIR_TEST_BROKERS=$(scripts/kafka start)");
  }
  return brokers;
}

std::unique_ptr<LogWorld> make_log_world() { return std::make_unique<KafkaWorld>(); }

}  // namespace weir::contract
