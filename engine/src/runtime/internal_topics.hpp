// What Weir's internal topics must be like.
#pragma once

#include "config/settings.hpp"
#include "ports/log.hpp"
#include "topology/layout.hpp"

namespace weir {

TopicSpec internal_topic_spec(const Layout& layout, const TopicLayout& topic,
                              const Settings& settings);

// Throws TopologyError unless the topic on the cluster has the partitions that the topology needs.
void check_partitions(const TopicLayout& topic, std::int32_t actual);

// The settings that an existing topic needs, so that brokers delete no window that its store keeps.
TopicConfig config_corrections(const Graph& graph, const TopicLayout& topic,
                               const TopicConfig& config, const Settings& settings);

// Notes the topic's retention. Throws TopologyError for a setting that would lose data.
void adopt_config(const Graph& graph, TopicLayout& topic, const TopicConfig& config);

}  // namespace weir
