// The part of Cluster that puts releases of the application onto it.
#include <algorithm>

#include "topologies/cluster.hpp"
#include "topology/describe.hpp"

namespace weir::topologies {
namespace {

// The node of `to` that does the same for the same global store's topic.
std::optional<NodeId> global_counterpart(const Graph& from, NodeId node, const Graph& to) {
  const auto topic_of = [](const Graph& graph, NodeId id) {
    return graph.nodes[graph.sources_of(id).front()].topic;
  };
  for (NodeId id = 0; id < to.nodes.size(); ++id) {
    if (to.nodes[id].global && to.nodes[id].kind == from.nodes[node].kind &&
        topic_of(to, id) == topic_of(from, node))
      return id;
  }
  return std::nullopt;
}

void carry_global_drops(journal::Journal& journal, const Graph& from, const Graph& to) {
  for (const auto& [place, reason] : std::exchange(journal.global_drops, {})) {
    const auto& [node, partition, offset] = place;
    if (const std::optional<NodeId> same = global_counterpart(from, node, to))
      journal.global_drops.emplace(std::tuple(*same, partition, offset), reason);
  }
}

}  // namespace

void Cluster::add_release(const TopologyFactory& factory, const config::Settings& with,
                          std::int32_t partitions) {
  const Topology& built = topologies_.emplace_back(factory());
  std::map<std::string, std::int32_t> counts = options_.partitions;
  for (const std::string& name : external_topics(graph_of(built), with.errors))
    counts.emplace(name, partitions);
  for (const Layout& earlier : layouts_) {
    for (const TopicLayout& topic : earlier.topics()) {
      if (const broker::Topic* existing = broker_.topics.latest(topic.name))
        counts[topic.name] = static_cast<std::int32_t>(existing->partitions.size());
    }
  }
  const Layout& laid_out =
      layouts_.emplace_back(lay_out(built, with.application_id, counts, with.errors));
  journal_.release = sites_.size();
  journal_.meter.add_release(laid_out);
  sites_.push_back({factory, with, laid_out, describe_text(laid_out.graph()), broker_, services_,
                    journal_, logger_, options_.decorate_log, options_.listeners, sites_.size(),
                    [this] {
                      for (auto& [number, each] : hosts_) each.make_purge_due();
                    }});
  for (const TopicLayout& topic : laid_out.topics()) {
    if (topic.role != TopicRole::external || broker_.topics.latest(topic.name) != nullptr) continue;
    first_partitions_[topic.name] = topic.partitions;
    const Status made = broker_.topics.create(
        broker::test_topic(topic.name, topic.partitions, options_.topic_configs[topic.name]));
    if (!made.ok()) throw ConfigError(made.message);
  }
}

void Cluster::upgrade(const Upgrade& upgrade) {
  if (const std::optional<int> instance = upgrade.instance) {
    require(state(*instance) == Host::State::running || state(*instance) == Host::State::down,
            *instance, "be upgraded");
  }
  const Site& old = sites_.back();
  config::Settings next = old.settings;
  next.application_version = upgrade.version.value_or(next.application_version);
  if (const auto& names = upgrade.accept_state_loss)
    next.accepted_losses = {names->begin(), names->end()};
  add_release(upgrade.topology, next, upgrade.partitions);
  scheduler_.trace().tell("release {} of the topology is deployed", sites_.size());

  carry_global_drops(journal_, old.layout.graph(), layout().graph());

  std::vector<int> running;
  for (auto& [number, each] : hosts_) {
    if (number != upgrade.instance.value_or(number)) continue;
    each.install(sites_.back());
    if (each.state() == Host::State::running) running.push_back(number);
  }
  if (upgrade.instance && running.empty()) start(*upgrade.instance);
  if (!upgrade.rolling) {
    restart_together(running);
    return;
  }
  for (const int instance : running) {
    // An armed fault may have got to it first.
    if (state(instance) != Host::State::running) continue;
    restart_together({instance});
    if (instance == running.back()) return;
    settle();
    // As a deploy halts when a new instance does not come up.
    if (host(instance).error()) return;
  }
}

void Cluster::restart_together(const std::vector<int>& instances) {
  for (const int instance : instances) stop(instance);
  const auto is_stopping = [this](int instance) {
    return state(instance) == Host::State::stopping;
  };
  begin_wait();
  while (std::ranges::any_of(instances, is_stopping) && take_turn_towards_rest()) {
  }
  for (const int instance : instances) {
    // A start would forget the error that it stopped with.
    if (state(instance) == Host::State::down && !host(instance).error()) host(instance).start();
  }
}

}  // namespace weir::topologies
