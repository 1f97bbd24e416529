#include "scenario/inherited_state.hpp"

#include <algorithm>

#include "scenario/limits.hpp"
#include "scenario/members.hpp"
#include "scenario/read_records.hpp"
#include "scenario/record_json.hpp"
#include "state/committed_values.hpp"
#include "support/names.hpp"

namespace weir {
namespace {

std::int32_t partition_in(const Field& entry) {
  return static_cast<std::int32_t>(entry.at("partition").integer(0, max_partitions - 1));
}

const std::string& one_of(const Field& name, std::string_view what,
                          const std::vector<std::string>& names) {
  if (std::ranges::count(names, name.string()) > 0) return name.string();
  name.fail(fmt::format("the topology has no {} '{}'.{}", what, shortened(name.string()),
                        suggest(name.string(), names)));
}

class Reader {
 public:
  Reader(const Graph& graph, RecordCount& count) : count_(count) {
    for (const StoreSpec& store : graph.stores) {
      if (store.logged && store.global_topic.empty()) stores_.push_back(store.name);
    }
    for (const NodeSpec& node : graph.nodes) {
      if (node.kind == NodeKind::source && !node.global) sources_.push_back(node.topic);
    }
  }

  void read(const Field& entry) {
    entry.find("source") ? read_metadata(entry) : read_change(entry);
  }

  sim::Inheritance result;

 private:
  void read_metadata(const Field& entry) {
    entry.allow_only({"source", "partition", "metadata"});
    const Field text = entry.at("metadata");
    if (text.string().size() > max_offset_metadata || !OffsetMetadata::decode(text.string()))
      text.fail_expecting("the metadata of an offset that Weir or Kafka Streams has committed");
    result.metadata[{one_of(entry.at("source"), "source topic", sources_), partition_in(entry)}] =
        text.string();
  }

  void read_change(const Field& entry) {
    entry.allow_only({"store", "partition", "key", "value", "ts", "headers"});
    Record record{read_key(entry, {}), read_value(entry, {}), entry.at("ts").time()};
    if (!record.key) entry.fail("a changelog's record needs a key");
    if (const auto headers = entry.find("headers")) record.headers = read_headers(*headers);
    count_.add_state(record.key, record.value, record.headers);
    result.changelogs[{one_of(entry.at("store"), "logged store", stores_), partition_in(entry)}]
        .push_back(std::move(record));
  }

  RecordCount& count_;
  std::vector<std::string> stores_;
  std::vector<std::string> sources_;
};

}  // namespace

sim::Inheritance read_inheritance(const Field& state, const Graph& graph,
                                  const std::filesystem::path& base_directory, RecordCount& count) {
  Reader reader(graph, count);
  if (state.is_string()) {
    read_lines_at(state, base_directory, [&](const Field& entry) { reader.read(entry); });
  } else {
    for (const Field& entry : state.items()) reader.read(entry);
  }
  return std::move(reader.result);
}

std::string changelog_entry_text(const sim::Inheritance::Place& place, const RecordView& record) {
  nlohmann::json entry = record_to_json(record, {});
  entry.update({{"store", place.first}, {"partition", place.second}});
  return spaced_text(entry, {"store", "partition", "key", "value", "ts"});
}

std::string metadata_entry_text(const sim::Inheritance::Place& place, const std::string& metadata) {
  return Members()
      .add_string("source", place.first)
      .add_number("partition", place.second)
      .add_string("metadata", metadata)
      .on_one_line();
}

std::vector<std::string> entry_texts(const sim::Inheritance& inheritance) {
  std::vector<std::string> texts;
  texts.reserve(inheritance.metadata.size());
  for (const auto& [place, metadata] : inheritance.metadata)
    texts.push_back(metadata_entry_text(place, metadata));
  for (const auto& [place, records] : inheritance.changelogs) {
    for (const Record& record : records)
      texts.push_back(changelog_entry_text(place, record.view()));
  }
  return texts;
}

}  // namespace weir
