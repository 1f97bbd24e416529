#include "records/kcat_lines.hpp"

#include <nlohmann/json.hpp>

#include "base/record.hpp"
#include "document/json_text.hpp"
#include "document/json_value.hpp"

namespace weir::records {
namespace {

using Unwrap = Bytes (*)(const std::string& text);

Bytes as_it_is(const std::string& text) { return text; }

// Each byte becomes the character with its number, as in Latin-1.
std::string widened(std::string_view bytes) {
  std::string text;
  for (const char each : bytes) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte >= 0x80) text += static_cast<char>(0xc0 | (byte >> 6));
    text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return text;
}

Bytes narrowed(const std::string& text) {
  Bytes bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (text[++i] & 0x3f));
  }
  return bytes;
}

// kcat gives anything but a string only where it has decoded Avro.
std::optional<Bytes> bytes_in(const std::optional<document::Field>& field, Unwrap unwrap) {
  if (!field || field->is_null()) return std::nullopt;
  return unwrap(field->is_string() ? field->string() : document::compact_text(field->json()));
}

Headers headers_in(const document::Field& field, Unwrap unwrap) {
  Headers headers;
  if (field.is_object()) {
    for (const auto& [name, value] : field.members())
      headers.push_back({unwrap(name), bytes_in(value, unwrap)});
    return headers;
  }
  const std::vector<document::Field> items = field.items();
  if (items.size() % 2 != 0) field.fail_expecting("names and values in turn");
  for (std::size_t i = 0; i < items.size(); i += 2)
    headers.push_back({unwrap(items[i].string()), bytes_in(items[i + 1], unwrap)});
  return headers;
}

InputRecord read_line(const document::Field& line, const SourceTopics& sources,
                      const std::string& default_topic, Unwrap unwrap) {
  line.allow_only({"topic", "partition", "offset", "tstype", "ts", "broker", "headers", "key",
                   "payload", "key_schema_id", "value_schema_id"});
  const std::optional<document::Field> topic = line.find("topic");
  const bool is_renamed = !default_topic.empty() && (!topic || !sources.contains(topic->string()));
  InputRecord record{
      .topic = is_renamed ? default_topic : read_source_name(line.at("topic"), sources),
      .key = bytes_in(line.find("key"), unwrap),
      .value = bytes_in(line.find("payload"), unwrap)};
  if (const auto time = line.find("ts"))
    record.timestamp = time->json() == -1 ? no_timestamp : time->time();
  if (const auto partition = line.find("partition"))
    record.partition = read_partition(*partition, sources.at(record.topic).partitions);
  if (const auto headers = line.find("headers")) record.headers = headers_in(*headers, unwrap);
  return record;
}

}  // namespace

InputRecord read_kcat_record(const document::Field& line, const SourceTopics& sources,
                             const std::string& default_topic) {
  return read_line(line, sources, default_topic, as_it_is);
}

std::optional<InputRecord> read_binary_kcat_line(std::string_view line, const SourceTopics& sources,
                                                 const std::string& default_topic) {
  if (!line.starts_with(R"({"topic":)") || line.find(R"(,"payload":)") == std::string_view::npos)
    return std::nullopt;
  nlohmann::json parsed;
  try {
    parsed = document::parse_record_json(widened(line));
  } catch (const SerdeError&) {
    return std::nullopt;
  }
  return read_line(document::Field(parsed), sources, default_topic, narrowed);
}

}  // namespace weir::records
