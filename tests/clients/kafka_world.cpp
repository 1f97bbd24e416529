#include "kafka/kafka_world.hpp"

#include "clients/world.hpp"
#include "contract/log_world.hpp"

namespace weir::plain {
namespace {

class KafkaWorld final : public World {
 public:
  Process& connect() override {
    return *processes_.emplace_back(plain::connect(new_name(), {{"bootstrap.servers", brokers_}}));
  }

  std::string new_topic(std::int32_t partitions) override {
    const std::string name = log_world_->unique_name("topic");
    const TopicPartition last{name, partitions - 1};
    Status status;
    for (const Duration limit = log_world_->now() + Duration(60'000); log_world_->now() < limit;
         log_world_->pass_time()) {
      // Some tests' records are from 1970.
      status = admin_.create_topic(
          {.name = name, .partitions = partitions, .config = {{"retention.ms", "-1"}}});
      if (status.ok()) status = admin_.offset_ranges({&last, 1}).status;
      if (status.ok()) return name;
    }
    throw std::runtime_error("the topic was not made: " + status.message);
  }

  std::string new_name() override { return log_world_->unique_name("name"); }

 private:
  std::string brokers_ = contract::test_brokers();
  std::unique_ptr<contract::LogWorld> log_world_ = contract::make_log_world();
  Admin& admin_ = log_world_->connect().admin();
  std::vector<std::unique_ptr<Process>> processes_;
};

}  // namespace

std::unique_ptr<World> make_world() { return std::make_unique<KafkaWorld>(); }

}  // namespace weir::plain
