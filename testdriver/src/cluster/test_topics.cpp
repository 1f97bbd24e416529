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

// Null unless `codec` is for that type, or for a view of it.
CodecPtr codec_for(const std::type_info& type, const CodecPtr& codec) {
  if (codec->type() == type) return codec;
  if (!codec->borrows()) return nullptr;
  const CodecPtr owning = codec->type() == typeid(std::string_view)
                              ? codec_of(default_serde<std::string>())
                              : codec_of(default_serde<std::vector<std::byte>>());
  return owning->type() == type ? owning : nullptr;
}

}  // namespace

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

Codecs codecs_for(const Driver& driver, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value) {
  return codecs_for(Layouts{{&driver.layout()}}, place, name, std::move(given), key, value);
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
      if (!(given.*part) && each.*part) given.*part = codec_for(type, each.*part);
    }
    if (place != Place::input) require_owning(given.*part, "a test's result");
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

void produce(Driver& driver, const std::string& topic, const RawInput& record) {
  driver.produce(topic, {&record, 1}, false);
}

void produce(Driver& driver, const std::string& topic, const std::vector<InputRecord>& records,
             bool aborted) {
  std::vector<RawInput> raw;
  raw.reserve(records.size());
  for (const InputRecord& record : records)
    raw.push_back({record.key, record.value, record.timestamp, record.partition, record.headers});
  if (!raw.empty()) driver.produce(topic, raw, aborted);
}

void read_new(Driver& driver, const std::string& topic, const TakeRecords& take) {
  driver.read_new(topic, take);
}

void read_all(Driver& driver, const std::string& topic, const TakeRecords& take) {
  driver.read_all(topic, take);
}

void entries_of(Driver& driver, const std::string& store, const TakeRecords& take) {
  driver.entries(store, take);
}

void read_all(const Results& results, const std::string& topic, const TakeRecords& take) {
  const topologies::Application& any = *results.applications.front();
  cluster::ReadPosition from;
  cluster::hand_over(cluster::read_topic(any.brokers(), topic, from, any.all().topic(topic)), take);
}

void input_of(const Results& results, const std::string& topic, const TakeRecords& take) {
  std::vector<RawRecord> records;
  for (const topologies::Application* reader : results.applications) {
    for (const journal::Journal::Input& input : reader->journal().inputs) {
      const auto& [name, partition] = input.log->name();
      if (name == topic)
        records.push_back(
            cluster::raw_view_of(input.log->at(input.offset).record.view(), partition));
    }
    if (!records.empty()) break;
  }
  take(records, records.size());
}

std::int64_t drops_of(const Results& results) {
  std::int64_t drops = 0;
  for (const topologies::Application* each : results.applications)
    drops += each->journal().committed_drops();
  return drops;
}

void entries_of(const Results& results, const std::string& store, const TakeRecords& take) {
  const topologies::Application* owner = results.applications.front();
  for (const topologies::Application* each : results.applications) {
    if (each->layout().graph().store_named(store)) owner = each;
  }
  const std::vector<cluster::PlacedRecord> entries = cluster::read_store(*owner, store);
  cluster::hand_over(cluster::views_of(entries), take);
}

std::map<std::string, std::int64_t> effects_of(const Results& results, const std::string& name) {
  std::map<std::string, std::int64_t> times;
  for (const topologies::Application* each : results.applications)
    cluster::count_effects(each->journal(), name, times);
  return times;
}

}  // namespace weir::detail
