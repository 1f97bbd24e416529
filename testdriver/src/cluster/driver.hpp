#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checkers/judge.hpp"
#include "cluster/reading.hpp"
#include "cluster/simulation.hpp"
#include "weir/test_driver.hpp"

namespace weir::cluster {

// A simulation, and the story of what a test's drivers have done to it.
class DrivenTest {
 public:
  struct Read {
    std::string topic;
    std::vector<SeenRecord> records;
  };
  // A query, as far as it changes what the instance does.
  struct Lease {
    int instance = 0;
  };
  using Action = step::AnyOr<Read, Lease>;
  struct Entry {
    Action action;
    std::size_t application = 0;
    bool settle = true;
  };

  explicit DrivenTest(std::uint64_t seed) : simulation_(seed) {}

  // Starts its instances. Returns its index.
  std::size_t add_application(const TopologyFactory& topology, const DriverOptions& options);
  void take(Action action, std::size_t application);
  std::vector<SeenRecord> read(const std::string& topic);
  void without_settling(const std::function<void()>& steps);
  std::optional<std::string> violation() const;

  const topologies::Applications& applications() const { return simulation_.applications; }
  const DriverOptions& options(std::size_t application) const { return options_[application]; }
  const std::vector<Entry>& story() const { return story_; }

 private:
  void settle();
  std::unique_ptr<Simulation> run_again(checkers::Judge& judge) const;
  void throw_new_error();

  Simulation simulation_;
  // By application.
  std::vector<DriverOptions> options_;
  std::vector<Entry> story_;
  std::map<std::string, ReadPosition> read_up_to_;
  std::vector<std::exception_ptr> thrown_;
  bool settling_ = true;
};

}  // namespace weir::cluster

namespace weir::detail {

// The applications whose topics and stores a test can read. A name is looked for in each in turn.
struct Results {
  std::vector<const topologies::Application*> applications;
};

// The same, for finding serdes before anything runs.
struct Layouts {
  std::vector<const Layout*> all;
};

// One application of a test.
class Driver {
 public:
  Driver(std::shared_ptr<cluster::DrivenTest> of, const TopologyFactory& topology,
         const DriverOptions& options)
      : test(std::move(of)), index(test->add_application(topology, options)) {}

  const topologies::Application& application() const { return test->applications()[index]; }
  const DriverOptions& options() const { return test->options(index); }
  void take(cluster::DrivenTest::Action action) const { test->take(std::move(action), index); }

  const std::shared_ptr<cluster::DrivenTest> test;
  const std::size_t index;
  const Results results{{&application()}};
};

}  // namespace weir::detail
