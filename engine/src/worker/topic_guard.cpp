#include "worker/topic_guard.hpp"

#include <fmt/format.h>

namespace weir::worker {

ProducerOptions TopicGuard::fit_producer(std::shared_ptr<const TopicStates> states,
                                         ProducerOptions options) {
  states_ = std::move(states);
  return producer_ = with_limits(std::move(options));
}

ProducerOptions TopicGuard::with_limits(ProducerOptions options) const {
  options.max_batch_bytes = batch_limit_;
  for (const TopicState& topic : *states_) {
    options.max_record_bytes = std::max(options.max_record_bytes, topic.max_record_bytes);
    options.max_batch_bytes = std::min(options.max_batch_bytes, topic.max_batch_bytes);
  }
  return options;
}

std::optional<std::string> TopicGuard::follow(std::shared_ptr<const TopicStates> states) {
  const std::shared_ptr<const TopicStates> before = std::exchange(states_, std::move(states));
  for (TopicId id = 0; id < before->size(); ++id) {
    const TopicState& was = (*before)[id];
    const TopicState& is = (*states_)[id];
    // librdkafka would use its old metadata of the topic for minutes yet.
    if (layout_.topic(id).written && (was.id != is.id || was.partitions != is.partitions))
      return fmt::format("topic '{}' has changed", layout_.topic(id).name);
  }
  batch_limit_ = default_max_message_bytes;
  const ProducerOptions needed = with_limits({});
  if (needed.max_record_bytes > producer_.max_record_bytes ||
      needed.max_batch_bytes < producer_.max_batch_bytes)
    return "a topic's max.message.bytes has changed";
  return std::nullopt;
}

// librdkafka reads on at the old offset in a topic that has been recreated, and does not know which
// partition a key belongs in. So each commit makes this check after its work.
Status TopicGuard::check() {
  std::vector<std::string> names;
  for (const TopicLayout& topic : layout_.topics()) {
    if (topic.role == TopicRole::external) names.push_back(topic.name);
  }
  const auto found = log_.admin().describe_topics(names);
  if (!found.ok()) return found.status;
  // The layout has the external topics first.
  for (TopicId id = 0; id < names.size(); ++id) {
    const TopicState& known = (*states_)[id];
    const auto now = found.value.find(names[id]);
    if (known.missing || (now != found.value.end() && now->second.id == known.id &&
                          now->second.partitions == known.partitions))
      continue;
    awaited_check_ = shared_state_.ask_to_check_topics();
    return Status::abortable(fmt::format("topic '{}' has changed", names[id]));
  }
  return {};
}

void TopicGuard::shrink_batches(const Status& refusal) {
  // Three steps lead from the default to batches of one record.
  constexpr std::size_t batch_divisor = 32;
  constexpr std::size_t smallest_batch = 64;
  if (producer_.max_batch_bytes <= smallest_batch) {
    throw Error(fmt::format(
        "cannot write the results: {}.\nA record is beyond the topic's max.message.bytes, or its "
        "message.timestamp.before.max.ms or after.max.ms. With DescribeConfigs on the topic and no "
        "compression, Weir names the record, and production.exception.handler gets it.",
        refusal.message));
  }
  // The limit may be new, or only the batch too large.
  awaited_check_ = shared_state_.ask_to_check_topics();
  batch_limit_ = std::max<std::size_t>(producer_.max_batch_bytes / batch_divisor, 1);
}

}  // namespace weir::worker
