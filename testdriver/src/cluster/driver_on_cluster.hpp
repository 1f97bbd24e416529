#pragma once

#include <memory>
#include <utility>

#include "cluster/driver.hpp"

namespace weir::cluster {

// One application of a test on a simulated cluster.
class DriverOnCluster final : public detail::Driver {
 public:
  DriverOnCluster(std::shared_ptr<DrivenTest> of, const TopologyFactory& topology,
                  const DriverOptions& options, StandIn stand_in = {})
      : test(std::move(of)),
        index_(test->add_application(topology, options, std::move(stand_in))) {}

  const topologies::Application& application() const { return test->applications()[index_]; }
  const DriverOptions& options() const { return test->options(index_); }
  void take(DrivenTest::Action action) const { test->take(std::move(action), index_); }

  const Layout& layout() const override { return application().layout(); }
  Timestamp now() const override { return application().world().now(); }

  void produce(const std::string& topic, std::span<const detail::RawInput> records,
               bool aborted) override;
  void advance_wall_clock(Duration by) override { take(step::Advance{by}); }
  void advance_stream_time(Timestamp to) override { take(step::AdvanceStreamTime{to}); }
  void inject(const detail::Fault& fault) override { take(fault); }

  void read_new(const std::string& topic, const detail::TakeRecords& take) override;
  void read_all(const std::string& topic, const detail::TakeRecords& take) override;
  void entries(const std::string& store, const detail::TakeRecords& take) override;
  std::int64_t dropped() override;
  std::vector<std::string> drop_report() override;
  std::map<std::string, std::int64_t> effects(const std::string& name) override;
  bool query(int instance, bool reads,
             const std::function<void(detail::QuerySource&)>& ask) override;
  std::vector<Metric> metrics(int instance) override;

  std::optional<std::string> violation() override { return test->violation(); }
  Story story() override;

  const std::shared_ptr<DrivenTest> test;

 private:
  // Null if it is down.
  const instance::Instance* instance_of(int number) const;

  const std::size_t index_;
  const detail::Results results_{{&application()}};
};

// For a ClusterDriver's.
inline DriverOnCluster& on_cluster(detail::Driver& driver) {
  return dynamic_cast<DriverOnCluster&>(driver);
}

}  // namespace weir::cluster
