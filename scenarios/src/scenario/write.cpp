#include "scenario/write.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "scenario/field.hpp"
#include "scenario/json_value.hpp"
#include "scenario/limits.hpp"
#include "scenario/read_records.hpp"
#include "scenario/record_json.hpp"
#include "scenario/spellings.hpp"
#include "support/base64.hpp"

namespace weir {
namespace {

using nlohmann::json;
using Topics = std::map<std::string, ScenarioTopic>;

// The members of a JSON object, in the order added.
class Members {
 public:
  Members& add(std::string_view name, std::string_view text) {
    members_.push_back(fmt::format("{}: {}", compact_text(name), text));
    return *this;
  }
  Members& add_string(std::string_view name, std::string_view value) {
    return add(name, compact_text(value));
  }
  template <std::integral Int>
  Members& add_number(std::string_view name, Int value) {
    return add(name, std::to_string(value));
  }

  bool empty() const { return members_.empty(); }
  std::string on_one_line() const { return fmt::format("{{{}}}", fmt::join(members_, ", ")); }
  std::string as_document() const {
    return fmt::format("{{\n  {}\n}}\n", fmt::join(members_, ",\n  "));
  }

 private:
  std::vector<std::string> members_;
};

// A list with one item a line, that opens on a line indented by `indent`.
std::string list_of_lines(const std::vector<std::string>& items, const std::string& indent) {
  if (items.empty()) return "[]";
  const std::string separator = ",\n  " + indent;
  return fmt::format("[\n  {0}{1}\n{0}]", indent, fmt::join(items, separator));
}

std::string record_list(const std::vector<std::string>& records) {
  return records.size() == 1 ? '[' + records.front() + ']' : list_of_lines(records, "    ");
}

std::string expected_list(const json& records) {
  std::vector<std::string> lines;
  for (const json& record : records) lines.push_back(record_text(record));
  return record_list(lines);
}

std::size_t nesting_of(const json& value) {
  if (!value.is_structured()) return 0;
  std::size_t deepest = 0;
  for (const json& part : value) deepest = std::max(deepest, nesting_of(part));
  return deepest + 1;
}

// False for bytes that fit no encoding, and for JSON that is not spelled as Weir would spell it.
bool reads_back(const json& record, const char* part, const std::optional<Bytes>& bytes,
                const Format& format, decltype(read_key)& read) {
  // The document, its steps, the step, its list and the record.
  constexpr std::size_t levels_above = 5;
  if (nesting_of(record.at(part)) + levels_above > max_file_nesting) return false;
  try {
    return read(Field(record), format) == bytes;
  } catch (const ScenarioError&) {
    return false;
  }
}

std::string input_text(const InputRecord& input, const Topics& topics) {
  const auto topic = topics.find(input.topic);
  if (topic == topics.end()) {
    throw ScenarioError(fmt::format("the topology does not read topic '{}'", input.topic));
  }
  const Timestamp time = input.timestamp.value_or(0);
  if (time < 0) {
    throw ScenarioError(
        fmt::format("a record of topic '{}' has the negative timestamp {}", input.topic, time));
  }
  const RecordFormat& format = topic->second.format;
  json record = record_to_json(
      {.key = input.key, .value = input.value, .timestamp = time, .headers = input.headers},
      format);
  if (input.key && !reads_back(record, "key", input.key, format.key, read_key)) {
    record.erase("key");
    record.erase("window");
    record["key_base64"] = to_base64(*input.key);
  }
  if (input.value && !reads_back(record, "value", input.value, format.value, read_value)) {
    record.erase("value");
    record["value_base64"] = to_base64(*input.value);
  }
  record["topic"] = input.topic;
  if (!input.timestamp) record.erase("ts");
  if (input.partition) record["partition"] = *input.partition;
  return record_text(record);
}

// Gives a step's verb and body.
class ActionWriter {
 public:
  explicit ActionWriter(const Topics& topics) : topics_(topics) {}

  Members operator()(const step::Produce& produce) const {
    std::vector<std::string> records;
    records.reserve(produce.records.size());
    for (const InputRecord& record : produce.records)
      records.push_back(input_text(record, topics_));
    return Members().add("produce", records.size() == 1 ? records.front() : record_list(records));
  }
  Members operator()(const step::Advance& advance) const {
    return verb("advance", Members().add_number("by", advance.by.count()));
  }
  Members operator()(const step::AdvanceStreamTime& advance) const {
    return verb("advance_stream_time", Members().add_number("to", advance.to));
  }
  Members operator()(const step::Crash& crash) const {
    Members body = target(crash.instance, crash.at);
    if (crash.disk != DiskFate::kept) {
      body.add_string("disk", spelling_of(crash.disk, disk_fate_names));
    }
    return verb("crash", body);
  }
  Members operator()(const step::Pause& pause) const {
    return verb("pause", target(pause.instance, pause.at));
  }
  Members operator()(const step::Resume& resume) const {
    return verb("resume", target(resume.instance));
  }
  Members operator()(const step::Stop& stop) const { return verb("stop", target(stop.instance)); }
  Members operator()(const step::Start& start) const {
    return verb("start", target(start.instance));
  }
  Members operator()(const step::Rebalance& /*rebalance*/) const { return verb("rebalance", {}); }
  Members operator()(const step::Compact& /*compact*/) const { return verb("compact", {}); }
  Members operator()(const step::Run& run) const {
    return verb("run", Members().add_number("events", run.events));
  }
  Members operator()(const step::ExpectRecords& expect) const {
    Members body;
    body.add_string("topic", expect.topic);
    if (expect.order != step::Order::exact) {
      body.add_string("order", spelling_of(expect.order, order_names));
    }
    return verb("expect", body.add("records", expected_list(*expect.records)));
  }
  Members operator()(const step::ExpectTable& expect) const {
    Members body;
    body.add_string("topic", expect.topic).add("table", spaced_text(*expect.table));
    return verb("expect", body);
  }
  Members operator()(const step::ExpectStore& expect) const {
    Members body;
    body.add_string("store", expect.store).add("entries", expected_list(*expect.entries));
    return verb("expect_store", body);
  }
  Members operator()(const step::ExpectDropped& expect) const {
    return verb("expect_dropped", Members().add_number("count", expect.count));
  }

 private:
  static Members verb(std::string_view name, const Members& body) {
    return Members().add(name, body.on_one_line());
  }

  static Members target(int instance, FaultPoint at = FaultPoint::now) {
    Members body;
    body.add_number("instance", instance);
    if (at != FaultPoint::now) body.add_string("at", spelling_of(at, fault_point_names));
    return body;
  }

  const Topics& topics_;
};

std::string steps_text(const Scenario& scenario) {
  std::vector<std::string> lines;
  for (const Step& step : scenario.steps) {
    Members members = std::visit(ActionWriter(scenario.topics), step.action);
    if (!step.settle) members.add("settle", "false");
    if (!step.comment.empty()) members.add_string("comment", step.comment);
    lines.push_back(members.on_one_line());
  }
  return list_of_lines(lines, "  ");
}

std::string topology_text(const json& source) {
  if (!source.is_array()) return compact_text(source);
  std::vector<std::string> nodes;
  for (const json& node : source) nodes.push_back(spaced_text(node, {"id", "op", "from", "fn"}));
  return list_of_lines(nodes, "  ");
}

Members declared_topics(const Topics& topics) {
  Members declared;
  for (const auto& [name, topic] : topics) {
    Members fields;
    if (topic.partitions != 1) fields.add_number("partitions", topic.partitions);
    if (const auto key = topic.declared_key) {
      fields.add_string("key", spelling_of(*key, encoding_names));
    }
    if (const auto value = topic.declared_value) {
      fields.add_string("value", spelling_of(*value, encoding_names));
    }
    if (!fields.empty()) declared.add(name, fields.on_one_line());
  }
  return declared;
}

}  // namespace

std::string write_scenario(const Scenario& scenario) {
  Members file;
  file.add_number("format", scenario_format);
  if (!scenario.name.empty()) file.add_string("name", scenario.name);
  if (!scenario.comment.empty()) file.add_string("comment", scenario.comment);
  file.add("topology", topology_text(*scenario.topology_source));
  if (const auto& properties = scenario.config.properties(); !properties.empty()) {
    file.add("config", spaced_text(properties));
  }
  if (const Members topics = declared_topics(scenario.topics); !topics.empty()) {
    file.add("topics", topics.on_one_line());
  }
  if (scenario.instances != 1) file.add_number("instances", scenario.instances);
  if (scenario.seed != 0) file.add_number("seed", scenario.seed);
  if (!scenario.require.empty()) file.add("require", spaced_text(scenario.require));
  return file.add("steps", steps_text(scenario)).as_document();
}

}  // namespace weir
