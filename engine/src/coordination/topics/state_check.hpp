// Compares a topology with what the application has left on the cluster, before it starts.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "coordination/upgrade/manifest.hpp"
#include "ports/environment.hpp"
#include "ports/log.hpp"
#include "state/committed_values.hpp"

namespace weir::coordination {

class StateCheck {
 public:
  using Topics = std::map<std::string, TopicInfo>;

  // `existing` has those of the layout's topics that exist. `recorded` is nothing if the
  // application is new, or only Kafka Streams or 0.1.0 has run it.
  StateCheck(const Layout& layout, const Topics& existing, const std::optional<Manifest>& recorded,
             const config::Settings& settings, Admin& admin);

  // The manifest to go on with, without its topic ids. Changes nothing on the cluster. Throws
  // WouldLoseState, or logs the losses that the settings accept.
  Result<Manifest> run(Logger& logger);

 private:
  struct Loss {
    enum class Remedy : std::uint8_t { none, rebuild, empty };
    // Of a store or a repartition topic.
    std::string name;
    std::string message;
    Remedy remedy = Remedy::none;
  };

  void require_same_partitions() const;
  void find_changes(const Manifest& recorded);
  void find_left_over_changelogs(const Manifest& recorded);
  void find_deleted_topics(const Manifest& recorded);
  bool was_deleted(const Manifest& recorded, const std::string& topic) const;
  void require_offsets_without_copy(const Manifest& recorded);
  void check_unrecorded();
  void require_first_generations(std::span<const state::OffsetMetadata> commits);
  void refuse_unless_accepted() const;
  void start_empty(StoreId store, StoreGeneration& generation);
  std::vector<std::optional<CommittedOffset>> offsets_of(
      std::span<const TopicPartition> partitions);
  // The ranges of all of the topic's partitions; none if it does not exist.
  std::vector<OffsetRange> ranges_of(const std::string& topic);
  bool has_records(const std::string& topic);
  bool has_unread_records(const std::string& topic);

  const Layout& layout_;
  const Topics& existing_;
  const std::optional<Manifest>& recorded_;
  const config::Settings& settings_;
  Admin& admin_;
  Manifest next_;
  std::vector<Loss> losses_;
};

}  // namespace weir::coordination
