#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "admin/connection.hpp"
#include "brokers/instance/replay_log.hpp"
#include "format/scenario.hpp"
#include "topology/layout.hpp"

namespace weir::brokers {

// The topics and the folder of one replay, under a fresh name. Destroying it deletes them.
class ScratchSpace {
 public:
  using Ends = std::map<TopicPartition, Offset>;

  // Touches no broker. Throws TopologyError if the topology does not fit the scenario's topics.
  ScratchSpace(const format::Scenario& scenario, const config::Settings& settings);
  ~ScratchSpace();
  ScratchSpace(const ScratchSpace&) = delete;
  ScratchSpace& operator=(const ScratchSpace&) = delete;

  void create();

  const std::string& prefix() const { return prefix_; }
  const std::filesystem::path& folder() const { return folder_; }
  const config::Settings& settings() const { return settings_; }
  const Layout& layout() const { return layout_; }
  admin::Connection& connection() { return connection_; }
  // This log, and the methods below, use the scenario's own names, without the prefix.
  Log& log() { return log_; }

  // The last stable offset of every partition, internal ones too.
  Ends stable_ends();
  // Whether a log extends past these offsets, as it does until a transaction's markers are written.
  bool has_more_than(const Ends& stable);

 private:
  void create_external_topics();

  const config::Settings& settings_;
  Topology topology_;
  Layout layout_;
  std::string prefix_;
  std::vector<TopicPartition> partitions_;
  std::map<std::string, TopicConfig> topic_configs_;
  admin::Connection connection_;
  LogWatch unread_watch_;
  ReplayLog log_{connection_.log(), prefix_, unread_watch_};
  std::filesystem::path folder_;
  bool may_have_topics_ = false;
};

}  // namespace weir::brokers
