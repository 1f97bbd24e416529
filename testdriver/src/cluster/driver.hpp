#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "cluster/operations.hpp"
#include "weir/test_driver.hpp"

namespace weir::detail {

// A cluster, and the story of what a test has done to it.
class Driver {
 public:
  struct Read {
    std::string topic;
    std::vector<cluster::SeenRecord> records;
  };
  // A query, as far as it changes what the instance does.
  struct Lease {
    int instance = 0;
  };
  using Deed = step::AnyOr<Read, Lease>;
  struct Entry {
    Deed deed;
    bool settle = true;
  };

  Driver(const TopologyFactory& topology, const DriverOptions& options);

  const DriverOptions& options() const { return options_; }
  const topologies::Cluster& cluster() const { return cluster_; }
  const std::vector<Entry>& story() const { return story_; }

  void take(Deed step);
  std::vector<cluster::SeenRecord> read(const std::string& topic);
  // Null if it is down.
  const instance::Instance* instance(int number) const;
  void ask_for_lease(int instance);
  void without_settling(const std::function<void()>& steps);
  std::optional<std::string> violation() const;

 private:
  void settle();
  void repeat_story(topologies::Cluster& again, std::size_t deeds) const;
  std::optional<checkers::Violation> violation_before_upgrades() const;
  void check_second_run(checkers::Findings& findings) const;
  void throw_new_error();

  DriverOptions options_;
  topologies::Cluster cluster_;
  std::vector<Entry> story_;
  std::map<std::string, cluster::ReadPosition> read_up_to_;
  std::map<int, std::exception_ptr> thrown_;
  bool settling_ = true;
};

}  // namespace weir::detail
