#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// How one task's aggregation of a grouped table, or of sessions, came by its results.
struct FoldHistory {
  struct Operand {
    std::size_t input = 0;
    std::optional<Bytes> value;
    Timestamp timestamp = 0;
  };
  struct Step {
    // The steps whose results this one began with.
    std::vector<std::size_t> from;
    std::optional<Bytes> subtracted;
    std::optional<Operand> added;
    std::optional<Bytes> result;
  };

  // The functions and serdes are those of the replay's topology. The key has no window.
  Folding folding;
  detail::CodecPtr key;
  detail::CodecPtr result;

  std::vector<Step> steps;
  // By row key, the step that gave its present result.
  std::map<Bytes, std::size_t, std::less<>> latest;
  // False if some value could not be kept.
  bool complete = true;

  void note(const Fold& fold);
  // All steps behind the result of `last`, with it. Those of an earlier session come first.
  std::vector<std::size_t> steps_behind(std::size_t last) const;
};

// Listens to the aggregations of a replay.
class FoldLog {
 public:
  explicit FoldLog(const Evidence& evidence);
  FoldLog(const FoldLog&) = delete;
  FoldLog& operator=(const FoldLog&) = delete;

  // The same evidence, whose replay fills this log.
  const Evidence& evidence() const { return listening_ ? *listening_ : evidence_; }
  const std::map<std::pair<StoreId, TaskId>, FoldHistory>& histories() const { return histories_; }

 private:
  bool is_wanted(const Graph& graph, const NodeSpec& node) const;
  void listen_to(Graph& graph, NodeId id);

  const Evidence& evidence_;
  TopologyFactory topology_;
  std::optional<Evidence> listening_;
  std::map<std::pair<StoreId, TaskId>, FoldHistory> histories_;
};

}  // namespace weir::checkers
