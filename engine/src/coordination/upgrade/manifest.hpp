// What an application records of itself in its manifest topic, so that the next start can tell what
// has changed since.
#pragma once

#include <map>
#include <string>

#include "coordination/upgrade/footprint.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

constexpr const char* manifest_key = "manifest";

struct Manifest {
  Footprint footprint;
  // Of the changelogs, the repartition topics and the offsets topic, by full name.
  std::map<std::string, std::string> topic_ids;
  // By store, also for those that are gone. Generation 0 is left out.
  std::map<std::string, StoreGeneration> generations;
  // By input: TopicLayout::first_partitions.
  std::map<std::string, std::int32_t> first_partitions;
};

Bytes encode(const Manifest& manifest);
// Throws SerdeError for bytes that are no manifest, and Error for one of a newer format.
Manifest decode_manifest(BytesView bytes);

}  // namespace weir::coordination
