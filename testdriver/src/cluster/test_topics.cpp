#include <fmt/format.h>

#include <ranges>

#include "base/names.hpp"
#include "cluster/driver.hpp"

namespace weir::detail {
namespace {

// By name, the serdes that the topology has there: a topic can have several sinks, or, being a
// changelog, none.
std::map<std::string, std::vector<Codecs>> places_of(const Layout& layout, Place place) {
  std::map<std::string, std::vector<Codecs>> places;
  const Graph& graph = layout.graph();
  if (place == Place::store) {
    for (const StoreSpec& store : graph.stores) {
      const std::string changelog = layout.application_id() + "-" + store.name + "-changelog";
      // The keys of a stream-stream join's stores end in a time and a number.
      const bool numbered = store.kind == StoreKind::window && !store.inner_key;
      places[store.name] = {{numbered ? nullptr : store.key, store.value,
                             store.global_topic.empty() ? changelog : store.global_topic}};
    }
    return places;
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    const bool wanted = place == Place::input ? node.kind == NodeKind::source && !node.repartition
                                              : node.kind == NodeKind::sink;
    if (wanted)
      places[layout.topic_name_of(id)].push_back({node.key, node.value, layout.topic_name_of(id)});
  }
  if (const std::string& topic = layout.errors().dead_letter_topic;
      place == Place::output && !topic.empty()) {
    const CodecPtr bytes = codec_of(default_serde<std::string>());
    places[topic].push_back({bytes, bytes, topic});
  }
  for (const TopicLayout& topic : layout.topics()) {
    if (place != Place::output || !topic.store) continue;
    const StoreSpec& store = graph.stores[*topic.store];
    const bool plain = store.kind == StoreKind::key_value || store.kind == StoreKind::versioned;
    places[topic.name] = {{plain ? store.key : nullptr, plain ? store.value : nullptr, topic.name}};
  }
  return places;
}

std::vector<RawRecord> copies_of(const std::vector<cluster::SeenRecord>& seen) {
  std::vector<RawRecord> records;
  records.reserve(seen.size());
  for (const cluster::SeenRecord& each : seen) {
    Record copy = Record::copy_of(each.record);
    records.push_back({std::move(copy.key), std::move(copy.value), copy.timestamp,
                       std::move(copy.headers), each.partition});
  }
  return records;
}

}  // namespace

const Results& results_of(const Driver& driver) { return driver.results; }

std::shared_ptr<const Results> results_of(const Results& results, const std::string& id) {
  const topologies::Application* found = results.applications.front()->all().find(id);
  if (found == nullptr) throw Error(fmt::format("no application has the id '{}'", id));
  return std::make_shared<const Results>(Results{{found}});
}

Codecs codecs_for(const Results& results, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value) {
  Layouts layouts;
  for (const topologies::Application* each : results.applications)
    layouts.all.push_back(&each->layout());
  return codecs_for(layouts, place, name, std::move(given), key, value);
}

Codecs codecs_for(const Layouts& layouts, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value) {
  const std::string_view what = place == Place::store   ? "store"
                                : place == Place::input ? "input topic"
                                                        : "output topic";
  std::map<std::string, std::vector<Codecs>> places;
  for (const Layout* layout : layouts.all) {
    std::map<std::string, std::vector<Codecs>> more = places_of(*layout, place);
    if (place == Place::store && places.contains(name) && more.contains(name)) {
      throw Error(fmt::format(
          "several applications have a store '{}'; choose one with application(ID)", name));
    }
    places.merge(more);
  }
  if (!places.contains(name)) {
    const auto known = std::views::keys(places);
    const std::vector<std::string> names(known.begin(), known.end());
    throw Error(fmt::format("the topology has no {} '{}'.{}", what, name, suggest(name, names)));
  }

  const std::vector<Codecs>& own = places.at(name);
  const auto complete = [&](CodecPtr Codecs::* part, const std::type_info& type,
                            std::string_view field) {
    for (const Codecs& each : own) {
      if (!(given.*part) && each.*part && (each.*part)->type() == type) given.*part = each.*part;
    }
    if (given.*part) return;
    const CodecPtr& other = own.front().*part;
    throw Error(fmt::format(
        "the {} of {} '{}' is {}, not {}. Name that type, or pass a .{}_serde.", field, what, name,
        other ? name_of(other->type()) : "in a layout of its own", name_of(type), field));
  };
  complete(&Codecs::key, key, "key");
  complete(&Codecs::value, value, "value");
  given.topic = own.front().topic;
  return given;
}

void produce(Driver& driver, std::vector<InputRecord> records, bool aborted) {
  // Checked first, so that a list is written whole or not at all.
  for (const InputRecord& record : records) {
    const auto count =
        std::ssize(driver.application().brokers().topics.latest(record.topic)->partitions);
    if (record.partition && (*record.partition < 0 || *record.partition >= count))
      throw Error(fmt::format("topic '{}' has no partition {}", record.topic, *record.partition));
  }
  if (!records.empty()) driver.take(step::Produce{std::move(records), aborted});
}

std::vector<RawRecord> read_new(Driver& driver, const std::string& topic) {
  return copies_of(driver.test->read(topic));
}

std::vector<RawRecord> read_all(const Results& results, const std::string& topic) {
  const topologies::Application& any = *results.applications.front();
  cluster::ReadPosition from;
  return copies_of(cluster::read_topic(any.brokers(), topic, from, any.all().topic(topic)));
}

std::vector<RawRecord> input_of(const Results& results, const std::string& topic) {
  std::vector<RawRecord> records;
  for (const topologies::Application* reader : results.applications) {
    for (const journal::Journal::Input& input : reader->journal().inputs) {
      const auto& [name, partition] = input.log->name();
      const Record& record = input.log->at(input.offset).record;
      if (name == topic)
        records.push_back({record.key, record.value, record.timestamp, record.headers, partition});
    }
    if (!records.empty()) break;
  }
  return records;
}

std::int64_t drops_of(const Results& results) {
  std::int64_t drops = 0;
  for (const topologies::Application* each : results.applications)
    drops += each->journal().committed_drops();
  return drops;
}

std::vector<RawRecord> entries_of(const Results& results, const std::string& store) {
  const topologies::Application* owner = results.applications.front();
  for (const topologies::Application* each : results.applications) {
    if (each->layout().graph().store_named(store)) owner = each;
  }
  const std::vector<cluster::PlacedRecord> entries = cluster::read_store(*owner, store);
  return copies_of(cluster::views_of(entries));
}

std::map<std::string, std::int64_t> effects_of(const Results& results, const std::string& name) {
  std::map<std::string, std::int64_t> times;
  for (const topologies::Application* each : results.applications) {
    for (const journal::Journal::Call& call : each->journal().calls) {
      if (call.name == name && call.took_effect) ++times[call.id];
    }
  }
  return times;
}

}  // namespace weir::detail
