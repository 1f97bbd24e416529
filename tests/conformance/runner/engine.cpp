#include "engine.hpp"

#include "cluster/direct_driver.hpp"
#include "support/lone_application.hpp"

namespace weir::conformance {
namespace {

void hold_repartitions(const Layout& layout, HeldRecords& held) {
  for (const TopicLayout& topic : layout.topics()) {
    if (topic.role == TopicRole::repartition) held[topic.name] = {};
  }
}

class OnCluster final : public Engine {
 public:
  explicit OnCluster(const format::Scenario& scenario)
      : cluster_({.topology = scenario.only().topology,
                  .config = scenario.only().config,
                  .seed = scenario.seed,
                  .decorate_log = [this](Log& log) { return make_held_log(log, held); }}) {
    hold_repartitions(cluster_.layout(), held);
    cluster_.start(0);
    settle();
  }

  const Layout& layout() const override { return cluster_.layout(); }
  void produce(const InputRecord& record) override {
    cluster_.produce(record);
    settle();
  }
  std::vector<Record> read_new(const std::string& topic) override {
    const broker::Partition& log = cluster_.brokers().topics.at({topic, 0});
    std::vector<Record> records;
    for (Offset& offset = read_to_[topic]; offset < log.high_watermark(); ++offset) {
      if (log.at(offset).committed()) records.push_back(log.at(offset).record);
    }
    return records;
  }
  std::int64_t dropped() override { return cluster_.journal().committed_drops(); }

 private:
  void settle() {
    cluster_.settle();
    if (const auto error = cluster_.hosts().at(0).error()) std::rethrow_exception(error);
  }

  std::map<std::string, Offset> read_to_;
  testing_support::LoneApplication cluster_;
};

class Directly final : public Engine {
 public:
  explicit Directly(std::shared_ptr<cluster::DirectDriver> driver) : driver_(std::move(driver)) {
    hold_repartitions(driver_->layout(), held);
    driver_->run().surroundings().intercept = [this](TopicId topic, const RecordView& record) {
      return hold(held, driver_->layout().topic(topic).name, record);
    };
  }

  const Layout& layout() const override { return driver_->layout(); }
  void produce(const InputRecord& record) override {
    detail::produce(*driver_, record.topic, std::vector{record});
  }
  std::vector<Record> read_new(const std::string& topic) override {
    std::vector<Record> records;
    driver_->read_new(topic, [&](std::span<const detail::RawRecord> some, std::size_t) {
      for (const detail::RawRecord& raw : some)
        records.push_back(Record::copy_of({raw.key, raw.value, raw.timestamp, raw.headers}));
    });
    return records;
  }
  std::int64_t dropped() override { return driver_->dropped(); }

 private:
  std::shared_ptr<cluster::DirectDriver> driver_;
};

}  // namespace

std::unique_ptr<Engine> start_on_cluster(const format::Scenario& scenario) {
  return std::make_unique<OnCluster>(scenario);
}

std::unique_ptr<Engine> start_directly(const format::Scenario& scenario) {
  auto driver =
      cluster::try_direct_driver(scenario.only().topology, {.config = scenario.only().config});
  return driver ? std::make_unique<Directly>(std::move(driver)) : nullptr;
}

}  // namespace weir::conformance
