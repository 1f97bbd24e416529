#include "report/explanation.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "document/field.hpp"
#include "document/json_value.hpp"
#include "records/record_json.hpp"
#include "report/paths.hpp"

namespace weir::report {
namespace {

using nlohmann::json;

constexpr std::size_t most_stops_shown = 2'000;

// Compares keys as people write them, whatever their encoding.
class KeyTest {
 public:
  explicit KeyTest(const std::string& key) : key_(key) {
    const json parsed = json::parse(key, nullptr, false);
    if (!parsed.is_discarded()) canonical_ = document::canonical_text(parsed);
  }

  bool operator()(const std::optional<Bytes>& bytes, const Format& format) {
    json shown = records::value_to_json(bytes, format);
    for (std::size_t windows = format.window_sizes.size(); windows > 0 && shown.contains("key");
         --windows)
      shown = json(shown["key"]);
    const std::string plain = document::plain_text(shown);
    if (plain == key_ || (bytes == key_ && format.encoding == Encoding::string)) return true;
    if (!canonical_.empty() && document::canonical_text(shown) == canonical_) return true;
    others_.insert(document::shortened(plain));
    return false;
  }

  std::string nearest() const { return document::suggest_among(key_, others_); }

 private:
  std::string key_;
  std::string canonical_;
  std::set<std::string> others_;
};

// The input records whose paths write the key to some topic.
std::vector<Index> records_behind(const Paths& paths, KeyTest& wanted) {
  std::map<Lineage::Place, bool> known;
  std::vector<Index> records;
  for (Index record = 0; record < paths.size(); ++record) {
    for (const Stop& stop : paths.path(record, most_stops_shown).stops) {
      const auto& [log, offset] = stop.written;
      if (log == nullptr) continue;
      const auto [answer, fresh] = known.try_emplace(stop.written);
      if (fresh)
        answer->second = wanted(log->at(offset).record.key, paths.format_at(stop.node).key);
      if (!answer->second) continue;
      records.push_back(record);
      break;
    }
  }
  return records;
}

std::string record_in_words(const Paths& paths, Index index) {
  const auto& [topic, partition] = paths.input(index).log->name();
  const Record& record = paths.record(index);
  return fmt::format("{} = {} with time {} ({}/{}, offset {})",
                     records::show_bytes(record.key, paths.format(index).key),
                     records::show_bytes(record.value, paths.format(index).value),
                     paths.event_time(index), topic, partition, paths.input(index).offset);
}

json record_as_json(const Paths& paths, Index index) {
  json record = records::record_to_json(paths.record(index).view(), paths.format(index));
  record.update({{"topic", paths.input(index).log->name().topic},
                 {"partition", paths.input(index).log->name().partition},
                 {"offset", paths.input(index).offset}});
  return record;
}

std::string stop_in_words(const Paths& paths, const Stop& stop) {
  std::string text;
  std::string_view rest = stop.pattern;
  for (const std::string& argument : stop.arguments) {
    const std::size_t mark = rest.find('{');
    const bool is_record = rest[mark + 1] == 'r';
    text += rest.substr(0, mark);
    text += is_record ? record_in_words(paths, std::stoll(argument)) : argument;
    rest.remove_prefix(mark + (is_record ? 3 : 2));
  }
  return text += rest;
}

json stop_as_json(const Paths& paths, const Stop& stop, const std::string& words) {
  json object = {{"node", paths.graph().nodes[stop.node].name},
                 {"outcome", stop.outcome},
                 {"work", name_of(stop.fate)},
                 {"text", words}};
  if (stop.task) {
    object["instance"] = stop.instance;
    object["task"] = to_string(*stop.task);
  }
  if (!stop.reason.empty()) object["reason"] = stop.reason;
  if (stop.window) object["window"] = {stop.window->start, stop.window->end};
  if (stop.until != no_timestamp) object["until"] = stop.until;
  if (stop.clock.time != no_timestamp) object["stream_time"] = stop.clock.time;
  if (stop.clock.mover >= 0) object["moved_by"] = record_as_json(paths, stop.clock.mover);
  if (stop.clock.mover == StreamTime::advance) object["moved_by"] = "advance";
  if (stop.waits_for) object["waits_for"] = to_string(*stop.waits_for);
  if (stop.came_later != none) object["came_later"] = record_as_json(paths, stop.came_later);
  return object;
}

std::string work_in_words(const Stop& stop) {
  if (!stop.task) return "outside the tasks";
  constexpr auto fates = std::to_array({"committed", "ROLLED BACK", "NOT COMMITTED"});
  return fmt::format("instance {}, task {}, {}", stop.instance, to_string(*stop.task),
                     fates.at(static_cast<std::size_t>(stop.fate)));
}

// A record's content must not be able to drive the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](char c) { return absl::ascii_iscntrl(c) && c != '\n'; }, '?');
  return text;
}

json explain_record(const Paths& paths, Index index, std::string& text) {
  const Path path = paths.path(index, most_stops_shown);
  json record = record_as_json(paths, index);
  record.update({{"outcome", path.verdict}, {"path", json::array()}});
  text += fmt::format("\n{}: {}\n", record_in_words(paths, index), path.verdict);
  if (path.stops.empty()) text += "  no task has read it\n";
  std::string work;
  std::string_view last;
  for (const Stop& stop : path.stops) {
    const bool begins = std::exchange(last, stop.outcome) != "waited" &&
                        (stop.outcome == "read" || stop.outcome == "waited");
    if (std::exchange(work, work_in_words(stop)) != work_in_words(stop) || begins)
      text += fmt::format("  {}:\n", work);
    const std::string words = stop_in_words(paths, stop);
    text += fmt::format("    {:{}}{} {}\n", "", 2 * stop.depth, paths.graph().nodes[stop.node].name,
                        words);
    record["path"].push_back(stop_as_json(paths, stop, words));
  }
  if (path.cut) {
    record["cut"] = true;
    text += "  ... and more\n";
  }
  return record;
}

}  // namespace

Explanation explain(const Paths& paths, const std::string& key) {
  KeyTest wanted(key);
  std::vector<Index> records;
  for (Index index = 0; index < paths.size(); ++index) {
    if (wanted(paths.record(index).key, paths.format(index).key)) records.push_back(index);
  }
  json object = {{"key", key}, {"in_input", !records.empty()}, {"records", json::array()}};
  std::string text;
  if (!records.empty()) {
    text = fmt::format("Key '{}' is in {} of {} input records.", key, records.size(), paths.size());
  } else if (records = records_behind(paths, wanted); !records.empty()) {
    text =
        fmt::format("No input record has the key '{}', but the topology makes it from {} of them.",
                    key, records.size());
  } else {
    text = fmt::format("No input record has the key '{}'.{}", key, wanted.nearest());
  }
  object["message"] = text;
  text += '\n';
  for (const std::string& line : paths.event_log().waits.lines()) {
    object["held_back"].push_back(line);
    text += line + '\n';
  }
  for (const Index index : records) object["records"].push_back(explain_record(paths, index, text));
  return {printable(std::move(text)), std::move(object)};
}

}  // namespace weir::report
