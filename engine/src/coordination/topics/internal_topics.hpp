// What Weir's internal topics must be like.
#pragma once

#include "config/settings.hpp"
#include "ports/environment.hpp"
#include "ports/log.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

// What internal topics take after, as they hold what comes of the external ones' records.
struct TopicModel {
  // The most among the inputs.
  std::int32_t replicas = 1;
  // The most that any external topic is known to take.
  std::optional<std::size_t> max_message_bytes;
};

TopicSpec internal_topic_spec(const Layout& layout, const TopicLayout& topic,
                              const config::Settings& settings, const TopicModel& model = {});

// Throws WouldLoseState for a topic that one lost disk would destroy, and not the inputs.
void check_replicas(const TopicLayout& topic, std::int32_t replicas,
                    const config::Settings& settings, const TopicModel& model);

// Reads a topic's settings; an output's are empty if that is denied. It corrects a window
// changelog's retention, and throws WouldLoseState for any other setting of an internal topic that
// would lose data.
Result<TopicConfig> safe_settings(Admin& admin, Logger& logger, const Layout& layout,
                                  const TopicLayout& topic);

// Lifts the limits on timestamps, which are the records' own. Without the right to, they stay.
Status lift_timestamp_limits(Admin& admin, const TopicLayout& topic,
                             const config::Settings& settings, TopicConfig& config);

// Notes what an internal or a global topic's cleanup means for its readers.
void adopt_cleanup(TopicLayout& topic, const TopicConfig& config);

// `config` is empty for a topic whose settings cannot be read.
void adopt_limits(TopicState& state, const TopicConfig& config, const config::Settings& settings);

}  // namespace weir::coordination
