#include "record/masker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>

#include "commands.hpp"
#include "scenario/json_text.hpp"
#include "scenario/registry.hpp"

namespace weir::cli {
namespace {

using nlohmann::json;

constexpr std::string_view header_prefix = "header:";

std::string secret() {
  const char* given = std::getenv("WEIR_MASK_SECRET");  // NOLINT(concurrency-mt-unsafe)
  if (given != nullptr && *given != '\0') return given;
  std::random_device device;
  return fmt::format("{:x} {:x} {:x} {:x}", device(), device(), device(), device());
}

// Where "value/a/b" or "key" points, inside the part that it names.
json::json_pointer pointer_in(const std::string& rule) {
  return json::json_pointer(rule.substr(std::min(rule.find('/'), rule.size())));
}

void check_rule(const std::string& rule) {
  if (rule.starts_with(header_prefix) && rule.size() > header_prefix.size()) return;
  const std::string part = rule.substr(0, rule.find('/'));
  try {
    pointer_in(rule);
    if (part == "key" || part == "value") return;
  } catch (const json::exception&) {  // NOLINT(bugprone-empty-catch): the advice below fits it too
  }
  throw UsageError(fmt::format(
      "--mask takes key, value, a field such as value/user/email, or header:NAME; not '{}'", rule));
}

// Numbers and the like are left, as a pseudonym in their place would not decode.
bool mask_strings(json& value, const Pseudonyms& pseudonym) {
  if (value.is_string()) value = pseudonym(value.get_ref<const std::string&>());
  bool masked = value.is_string();
  if (!value.is_structured()) return masked;
  for (json& part : value) masked = mask_strings(part, pseudonym) || masked;
  return masked;
}

bool may_hide_fields(BytesView bytes, Encoding encoding) {
  return encoding == Encoding::base64 ||
         (encoding == Encoding::string && bytes.find_first_of("{[") != BytesView::npos);
}

bool mask_part(std::optional<Bytes>& bytes, Encoding encoding, const std::string& rule,
               const std::string& topic, const Pseudonyms& pseudonym) {
  const json::json_pointer pointer = pointer_in(rule);
  if (!bytes || (encoding != Encoding::json && !pointer.empty())) return false;
  const auto refuse = [&](std::string_view what) {
    return UsageError(fmt::format(
        "--mask {}: topic '{}' has {} there, which only a topology's own .mask can replace", rule,
        topic, what));
  };
  if (encoding == Encoding::base64) throw refuse("bytes of a serde of its own");
  // A count, for one, is no secret, and a rule is for all topics. But a number can be an id.
  if (encoding != Encoding::json && encoding != Encoding::string) {
    if (rule == "key") throw refuse("a number");
    return false;
  }
  if (encoding == Encoding::json) {
    try {
      json value = parse_keeping_digits(*bytes);
      if (!value.contains(pointer)) return false;
      const bool is_number = value[pointer].is_number() || value[pointer].is_binary();
      if (is_number && rule != "value") throw refuse("a number");
      const bool masked = mask_strings(value[pointer], pseudonym);
      if (masked) bytes = text_keeping_digits(value);
      return masked;
    } catch (const SerdeError&) {
      // It may hold anything, and has to stay undecodable. That shows no field to be spelled right.
      bytes = "undecodable-" + pseudonym(*bytes);
      return pointer.empty();
    }
  }
  bytes = pseudonym(*bytes);
  return true;
}

}  // namespace

Masker::Masker(const Scenario& scenario, const std::vector<std::string>& rules)
    : scenario_(scenario) {
  if (scenario.topology_source->is_string())
    own_ = find_topology(scenario.topology_source->get<std::string>()).mask;
  for (const std::string& rule : rules) {
    check_rule(rule);
    // A pseudonym of a pseudonym would match no other.
    for (const Rule& earlier : rules_) {
      if ((rule + '/').starts_with(earlier.text + '/') || earlier.text.starts_with(rule + '/'))
        throw UsageError(fmt::format("--mask {} and --mask {} overlap", earlier.text, rule));
    }
    rules_.push_back({rule});
  }
}

void Masker::keep_partitions_of(const Layout& layout) {
  if (!masks()) return;
  std::vector<std::int32_t> counts;
  counts.reserve(layout.topics().size());
  for (const TopicLayout& topic : layout.topics()) counts.push_back(topic.partitions);
  is_partitioned_ = std::ranges::any_of(counts, [](std::int32_t count) { return count > 1; });
  pseudonyms_.emplace(secret(), counts);
}

void Masker::apply(InputRecord& record) {
  if (!pseudonyms_) return;
  const Pseudonyms& pseudonym = *pseudonyms_;
  Bytes windows;
  const std::vector<Duration>& sizes = scenario_.topics.at(record.topic).format.key.window_sizes;
  if (record.key) {
    std::size_t length = 0;
    for (const Duration size : sizes) length += size == variable_size ? 16 : 8;
    if (length <= record.key->size()) windows = record.key->substr(record.key->size() - length);
    record.key->resize(record.key->size() - windows.size());
  }

  InputRecord masked = record;
  if (own_) own_(masked, pseudonym);
  masked.topic = record.topic;
  for (Rule& rule : rules_) rule.used = apply(rule.text, masked, pseudonym) || rule.used;
  record.key = masked.key ? std::optional(*masked.key + windows) : std::nullopt;
  record.value = std::move(masked.value);
  record.headers = std::move(masked.headers);
}

bool Masker::apply(const std::string& rule, InputRecord& record, const Pseudonyms& pseudonym) {
  if (!rule.starts_with(header_prefix)) {
    const bool is_key = rule.starts_with("key");
    const RecordFormat& format = scenario_.topics.at(record.topic).format;
    const Encoding encoding = (is_key ? format.key : format.value).encoding;
    std::optional<Bytes>& bytes = is_key ? record.key : record.value;
    // Another topic may have the field, so the rule would seem to work.
    if (bytes && !pointer_in(rule).empty() && may_hide_fields(*bytes, encoding)) {
      caveats_.insert(
          fmt::format("--mask {} has NOT masked topic '{}', which is not read as JSON there; a "
                      "topology's own .mask can",
                      rule, record.topic));
    }
    const bool masked = mask_part(bytes, encoding, rule, record.topic, pseudonym);
    if (masked && is_key && encoding == Encoding::json && is_partitioned_) {
      caveats_.insert(fmt::format(
          "the keys of '{}' are JSON, so once masked they hash to other partitions; a join with a "
          "repartitioned stream may not match",
          record.topic));
    }
    return masked;
  }
  bool masked = false;
  for (Header& header : record.headers) {
    if (!header.value || header.name != rule.substr(header_prefix.size())) continue;
    header.value = pseudonym(*header.value);
    masked = true;
  }
  return masked;
}

std::vector<std::string> Masker::notes() const {
  std::vector<std::string> notes(caveats_.begin(), caveats_.end());
  for (const Rule& rule : rules_) {
    if (!rule.used)
      notes.push_back(fmt::format("--mask {} has masked nothing; is it spelled right?", rule.text));
  }
  return notes;
}

}  // namespace weir::cli
