#pragma once

#include "shared/shared_state.hpp"
#include "topology/layout.hpp"

namespace weir::worker {

// A worker's view of the topics. It keeps work from being committed to a topic that has changed,
// and the producer's batches within the topics' limits.
class TopicGuard {
 public:
  TopicGuard(const Layout& layout, Log& log, shared::SharedState& shared_state)
      : layout_(layout), log_(log), shared_state_(shared_state) {}

  const std::shared_ptr<const TopicStates>& states() const { return states_; }

  // Takes the states that a new producer starts with, and adds their size limits to its options.
  ProducerOptions fit_producer(std::shared_ptr<const TopicStates> states, ProducerOptions options);
  // Takes states that have changed. Returns why they need a new producer, if they do.
  std::optional<std::string> follow(std::shared_ptr<const TopicStates> states);

  // Asks the brokers. `abortable` if an input or an output is no longer as states() has it.
  Status check();
  // A broker has refused a batch. Throws Error if the next producer's cannot be any smaller.
  void shrink_batches(const Status& refusal);
  // After either of those, no work may be done until the coordinator has described the topics.
  bool awaits_coordinator(const shared::CoordinatorSnapshot& snapshot) const {
    return snapshot.topics_checked < awaited_check_;
  }

 private:
  ProducerOptions with_limits(ProducerOptions options) const;

  const Layout& layout_;
  Log& log_;
  shared::SharedState& shared_state_;
  std::shared_ptr<const TopicStates> states_;
  std::uint64_t awaited_check_ = 0;
  // Falls each time that a broker refuses a batch, as a topic's limit may not be known.
  std::size_t batch_limit_ = default_max_message_bytes;
  ProducerOptions producer_;
};

}  // namespace weir::worker
