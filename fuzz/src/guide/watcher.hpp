#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "guide/features.hpp"
#include "guide/probes.hpp"
#include "journal/follower.hpp"
#include "weir/input.hpp"

namespace weir::guide {

// Collects the features of one run, each with the input record that led to it.
class Watcher final : public ProbeListener {
 public:
  explicit Watcher(std::span<const InputRecord> records);
  ~Watcher() override;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // One more follower for RunOptions.
  journal::Follower* add_follower();
  // Once the run has started. The user's code is then heard too, if it is instrumented.
  void listen();
  // Before the checks, which run the user's code again.
  void stop_listening();

  // In the order first seen.
  const std::vector<Feature>& features() const { return features_; }
  // What the user's code compared as it processed that record.
  const std::vector<Comparison>& comparisons_at(std::int32_t record) const;
  // Of each record: the first one that has its key.
  const std::vector<std::int32_t>& first_with_key() const { return first_with_key_; }
  // A measure of the tasks' work, which is the same on any machine.
  std::int64_t work() const { return work_; }

 private:
  class ApplicationWatcher;

  void entered(Site block) override;
  void compared(Site site, std::int64_t left, std::int64_t right, bool is_constant) override;
  void compared(Site site, double left, double right) override;
  void compared(Site site, std::string_view left, std::string_view right) override;

  void begin_record(const RecordView& record);
  void note(Feature::Kind kind, std::uint64_t site, std::uint64_t what);
  void note(Feature feature);
  void note_equal(std::uint64_t site, std::uint64_t value);
  void note_unequal(std::uint64_t site, bool is_less, std::uint64_t distance,
                    const Comparison& comparison);

  // The records by their content, and else by their timestamps, which outlast a repartition.
  absl::flat_hash_map<std::uint64_t, std::int32_t> records_;
  std::vector<std::int32_t> first_with_key_;
  std::vector<std::int32_t> depths_;
  std::int32_t record_ = Feature::no_record;

  std::vector<Feature> features_;
  // Indexes into features_, by id.
  absl::flat_hash_map<std::uint64_t, std::size_t> seen_;
  // Of blocks, since a record last came to a node.
  absl::flat_hash_map<std::uint64_t, std::int64_t> visits_;
  bool is_in_node_ = false;
  // By record, after those before any record.
  std::vector<std::vector<Comparison>> comparisons_;
  std::vector<std::unique_ptr<ApplicationWatcher>> applications_;
  std::int64_t work_ = 0;
};

}  // namespace weir::guide
