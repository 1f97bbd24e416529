// What Weir's internal topics must be like.
#pragma once

#include "config/settings.hpp"
#include "ports/environment.hpp"
#include "ports/log.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

// The settings that internal topics copy from the external ones, whose records they derive from.
struct TopicModel {
  // The most replicas that any input has.
  std::int32_t replicas = 1;
  // The largest known max.message.bytes of an external topic.
  std::optional<std::size_t> max_message_bytes;
};

TopicSpec internal_topic_spec(const Layout& layout, const TopicLayout& topic,
                              const config::Settings& settings, const TopicModel& model = {});

// Throws WouldLoseState if the topic has one replica while the inputs have more.
void check_replicas(const TopicLayout& topic, std::int32_t replicas,
                    const config::Settings& settings, const TopicModel& model);

// Reads a topic's settings; an output's are empty if that is denied. It corrects a window
// changelog's retention, and throws WouldLoseState for any other setting of an internal topic that
// would lose data.
Result<TopicConfig> safe_settings(Admin& admin, Logger& logger, const Layout& layout,
                                  const TopicLayout& topic);

// Lifts an internal topic's limits on timestamps, since its records keep their event times. Without
// the AlterConfigs right, the limits stay.
Status lift_timestamp_limits(Admin& admin, const TopicLayout& topic,
                             const config::Settings& settings, TopicConfig& config);

// Notes what an internal or a global topic's cleanup means for its readers.
void adopt_cleanup(TopicLayout& topic, const TopicConfig& config);

// `config` is empty for a topic whose settings cannot be read.
void adopt_limits(TopicState& state, const TopicConfig& config, const config::Settings& settings);

}  // namespace weir::coordination
