#include "format/initial_state.hpp"

#include <algorithm>

#include "document/limits.hpp"
#include "document/members.hpp"
#include "records/read_records.hpp"
#include "records/record_json.hpp"
#include "state/committed_values.hpp"

namespace weir::format {
namespace {

std::int32_t partition_in(const document::Field& entry) {
  return static_cast<std::int32_t>(entry.at("partition").integer(0, document::max_partitions - 1));
}

const std::string& one_of(const document::Field& name, std::string_view what,
                          const std::vector<std::string>& names) {
  if (std::ranges::count(names, name.string()) > 0) return name.string();
  name.fail_unknown(fmt::format("the topology has no {}", what), names);
}

void read_metadata(const document::Field& entry, const std::vector<std::string>& sources,
                   journal::InitialState& result) {
  entry.allow_only({"source", "partition", "metadata"});
  const document::Field text = entry.at("metadata");
  if (text.string().size() > max_offset_metadata || !state::OffsetMetadata::decode(text.string()))
    text.fail_expecting("the metadata of an offset that Weir or Kafka Streams has committed");
  result.metadata[{one_of(entry.at("source"), "source topic", sources), partition_in(entry)}] =
      text.string();
}

void read_change(const document::Field& entry, const std::vector<std::string>& stores,
                 document::RecordCount& count, journal::InitialState& result) {
  entry.allow_only({"store", "partition", "key", "value", "ts", "headers"});
  Record record{records::read_key(entry, {}), records::read_value(entry, {}),
                entry.at("ts").time()};
  if (!record.key) entry.fail("a changelog's record needs a key");
  if (const auto headers = entry.find("headers")) record.headers = records::read_headers(*headers);
  count.add_state(record.key, record.value, record.headers);
  result.changelogs[{one_of(entry.at("store"), "logged store", stores), partition_in(entry)}]
      .push_back(std::move(record));
}

}  // namespace

journal::InitialState read_initial_state(const document::Field& state, const Graph& graph,
                                         const std::filesystem::path& base_directory,
                                         document::RecordCount& count) {
  std::vector<std::string> stores;
  for (const StoreSpec& store : graph.stores) {
    if (store.logged && store.global_topic.empty()) stores.push_back(store.name);
  }
  std::vector<std::string> sources;
  for (const NodeSpec& node : graph.nodes) {
    if (node.kind == NodeKind::source && !node.global) sources.push_back(node.topic);
  }

  journal::InitialState result;
  const auto read = [&](const document::Field& entry) {
    entry.find("source") ? read_metadata(entry, sources, result)
                         : read_change(entry, stores, count, result);
  };
  if (state.is_string()) {
    records::read_lines_at(state, base_directory, read);
  } else {
    std::ranges::for_each(state.items(), read);
  }
  return result;
}

std::string changelog_entry_text(const journal::InitialState::Place& place,
                                 const RecordView& record) {
  nlohmann::json entry = records::record_to_json(record, {});
  entry.update({{"store", place.first}, {"partition", place.second}});
  return document::spaced_text(entry, {"store", "partition", "key", "value", "ts"});
}

std::string metadata_entry_text(const journal::InitialState::Place& place,
                                const std::string& metadata) {
  return document::Members()
      .add_string("source", place.first)
      .add_number("partition", place.second)
      .add_string("metadata", metadata)
      .on_one_line();
}

std::vector<std::string> entry_texts(const journal::InitialState& initial_state) {
  std::vector<std::string> texts;
  texts.reserve(initial_state.metadata.size());
  for (const auto& [place, metadata] : initial_state.metadata)
    texts.push_back(metadata_entry_text(place, metadata));
  for (const auto& [place, records] : initial_state.changelogs) {
    for (const Record& record : records)
      texts.push_back(changelog_entry_text(place, record.view()));
  }
  return texts;
}

}  // namespace weir::format
