#pragma once

#include <deque>
#include <map>
#include <string>

#include "topologies/application.hpp"

namespace weir::topologies {

// The workload of topologies: applications that share a cluster, and may feed each other.
class Applications final : public world::Workload {
 public:
  explicit Applications(world::World& world, const journal::RunLimits& limits = {});

  // It has no instance yet. Throws Error if its config or its topology is wrong.
  Application& add(ApplicationOptions options);

  std::size_t size() const { return all_.size(); }
  Application& operator[](std::size_t index) { return all_.at(index); }
  const Application& operator[](std::size_t index) const { return all_.at(index); }
  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

  // Null if there is none.
  const Application* find(const std::string& id) const;
  // The topic as the first application that has it lays it out, or null.
  const TopicLayout* topic(const std::string& name) const;
  std::vector<faults::Fault> armed() const;
  bool any_live() const;
  bool clock_makes_work() const;
  world::World& world() { return world_; }
  // One for all, since one application's work can lead to another's.
  journal::WorkMeter& meter() { return meter_; }

  std::string objection_to(const faults::Fault& fault) const override {
    return all_.at(fault.application).objection_to(fault);
  }
  void inject(const faults::Fault& fault) override { all_.at(fault.application).inject(fault); }
  std::vector<faults::Fault> disarm() override;
  void on_input(const broker::Partition& log, bool aborted) override;
  void on_cluster_fault(const faults::Fault& fault) override;
  void purge_expired() override;
  void begin_wait() override;
  void after_turn() override;
  bool make_commits_due(bool at_random) override;
  bool waits_for_timeout() override;
  void on_settled() override { at_rest_ = at_rest_ || any_live(); }
  bool allows_clock_jumps() const override { return true; }

 private:
  void pass_on_outputs(Application& reader);

  world::World& world_;
  journal::WorkMeter meter_;
  std::deque<Application> all_;
  // By reader and log: how far other applications' outputs are among that reader's inputs.
  // Nothing may depend on its order, which is that of addresses.
  std::map<std::pair<std::size_t, const broker::Partition*>, Offset> passed_on_;
  // All input so far has been dealt with.
  bool at_rest_ = true;
  int timeouts_waited_ = 0;
};

}  // namespace weir::topologies
