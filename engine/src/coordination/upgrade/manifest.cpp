#include "coordination/upgrade/manifest.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "shared/message_format.hpp"

namespace weir::coordination {
namespace {

using nlohmann::json;

// Each type's fields are listed once, for both ways. An empty optional is left out.
template <class Visit>
void fields(Footprint::Serde& serde, const Visit& visit) {
  visit("encoding", serde.encoding);
  visit("window_sizes", serde.window_sizes);
}

template <class Visit>
void fields(Footprint::Window& window, const Visit& visit) {
  visit("type", window.type);
  visit("size", window.size);
  visit("advance", window.advance);
  visit("grace", window.grace);
  visit("retention", window.retention);
  visit("before", window.before);
}

template <class Visit>
void fields(Footprint::Store& store, const Visit& visit) {
  visit("kind", store.kind);
  visit("subtopology", store.subtopology);
  visit("key", store.key);
  visit("value", store.value);
  visit("logged", store.logged);
  visit("persistent", store.persistent);
  visit("unnamed", store.unnamed);
  visit("window", store.window);
  visit("emit", store.emit);
  visit("history", store.history);
  visit("holds_for", store.holds_for);
  visit("origins", store.origins);
}

template <class Visit>
void fields(Footprint::Topic& topic, const Visit& visit) {
  visit("key", topic.key);
  visit("value", topic.value);
  visit("partitions", topic.partitions);
}

template <class Visit>
void fields(Footprint::Subtopology& subtopology, const Visit& visit) {
  visit("global", subtopology.global);
  visit("inputs", subtopology.inputs);
  visit("stores", subtopology.stores);
  visit("tasks", subtopology.tasks);
}

template <class Visit>
void fields(StoreGeneration& generation, const Visit& visit) {
  visit("number", generation.number);
  visit("starts", generation.starts);
}

template <class Visit>
void fields(Manifest& manifest, const Visit& visit) {
  visit("subtopologies", manifest.footprint.subtopologies);
  visit("stores", manifest.footprint.stores);
  visit("inputs", manifest.footprint.inputs);
  visit("repartitions", manifest.footprint.repartitions);
  visit("topic_ids", manifest.topic_ids);
  visit("generations", manifest.generations);
  visit("first_partitions", manifest.first_partitions);
}

template <class Value>
concept HasFields = requires(Value value) { fields(value, nullptr); };

template <class Value>
json written(Value& value) {
  if constexpr (HasFields<Value>) {
    json object = json::object();
    fields(value, [&](const char* name, auto& field) {
      if (json member = written(field); !member.is_null()) object[name] = std::move(member);
    });
    return object;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? written(*value) : json();
  } else if constexpr (requires { typename Value::mapped_type; }) {
    json object = json::object();
    for (auto& [name, item] : value) object[name] = written(item);
    return object;
  } else if constexpr (requires { requires HasFields<typename Value::value_type>; }) {
    json list = json::array();
    for (auto& item : value) list.push_back(written(item));
    return list;
  } else {
    return value;
  }
}

template <class Value>
void read(const json& in, Value& value) {
  if constexpr (HasFields<Value>) {
    fields(value, [&](const char* name, auto& field) {
      if (const auto member = in.find(name); member != in.end()) read(*member, field);
    });
  } else if constexpr (requires { value.has_value(); }) {
    read(in, value.emplace(typename Value::value_type()));
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& member : in.items()) read(member.value(), value[member.key()]);
  } else if constexpr (requires { requires HasFields<typename Value::value_type>; }) {
    for (const json& item : in) read(item, value.emplace_back());
  } else {
    in.get_to(value);
  }
}

// The rules of an upgrade follow these references without a check.
void require_consistent(const Footprint& footprint) {
  for (const auto& [name, store] : footprint.stores) {
    if (store.subtopology >= footprint.subtopologies.size())
      throw SerdeError(fmt::format("store '{}' is in no sub-topology", name));
  }
  for (const Footprint::Subtopology& subtopology : footprint.subtopologies) {
    for (const std::string& store : subtopology.stores) {
      if (!footprint.stores.contains(store))
        throw SerdeError(fmt::format("store '{}' is not described", store));
    }
  }
}

}  // namespace

Bytes encode(const Manifest& manifest) {
  Manifest copy = manifest;
  json document = written(copy);
  document["format"] = shared::message_format;
  return document.dump();
}

Manifest decode_manifest(BytesView bytes) {
  Manifest manifest;
  try {
    const json document = json::parse(bytes);
    if (const auto format = document.at("format").get<std::int64_t>();
        format > shared::message_format) {
      throw Error(fmt::format("the manifest has format {}, and this Weir reads up to format {}",
                              format, shared::message_format));
    }
    read(document, manifest);
  } catch (const json::exception& error) {
    throw SerdeError(error.what());
  }
  require_consistent(manifest.footprint);
  return manifest;
}

}  // namespace weir::coordination
