#include "operators/dead_letter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <typeinfo>
#include <vector>

#include "base/names.hpp"
#include "weir/detail/redaction.hpp"

namespace weir::operators {
namespace {

// Kafka Streams' names.
constexpr std::string_view header_prefix = "__streams.errors.";

Headers cause_in_headers(const Origin& origin, std::string_view node, const CaughtError& caught,
                         std::size_t longest) {
  Headers headers;
  const auto add = [&](std::string_view name, std::string_view value) {
    headers.push_back({std::string(header_prefix).append(name), Bytes(value.substr(0, longest))});
  };
  add("exception", caught.type);
  add("message", caught.message);
  add("node", node);
  if (origin.topic.empty()) return headers;
  add("topic", origin.topic);
  add("partition", std::to_string(origin.partition));
  add("offset", std::to_string(origin.offset));
  return headers;
}

std::size_t header_size(const Header& header) {
  constexpr std::size_t lengths = 10;
  return lengths + header.name.size() + (header.value ? header.value->size() : 0);
}

using LetterParts = std::vector<std::string_view>;

Header truncation_header(const LetterParts& parts) {
  return {std::string(header_prefix) + "truncated", fmt::format("{}", fmt::join(parts, ","))};
}

// Makes the key, the headers and the value take no more than `room`, and gives those that it cut.
// A part is never left truncated in its place, where it could pass for a whole one.
LetterParts cut_to_fit(Record& letter, std::size_t room) {
  LetterParts cut;
  const auto take = [&room](std::size_t size) {
    const bool fits = size <= room;
    if (fits) room -= size;
    return fits;
  };
  if (letter.key && !take(letter.key->size())) {
    letter.key.reset();
    cut.emplace_back("key");
  }
  Headers kept;
  for (Header& header : letter.headers) {
    if (take(header_size(header))) kept.push_back(std::move(header));
  }
  if (kept.size() < letter.headers.size()) cut.emplace_back("headers");
  letter.headers = std::move(kept);
  if (letter.value && letter.value->size() > room) {
    Header start{std::string(header_prefix) + "value_start"};
    if (take(header_size(start))) {
      start.value = letter.value->substr(0, room);
      letter.headers.push_back(std::move(start));
    }
    letter.value.reset();
    cut.emplace_back("value");
  }
  return cut;
}

}  // namespace

CaughtError CaughtError::of(const std::exception& error) {
  return {name_of(typeid(error)), detail::without_quoted_input(error.what())};
}

Record dead_letter(const RecordView* input, const Origin& origin, std::string_view node,
                   const CaughtError& caught, std::size_t max_bytes) {
  const std::size_t longest = max_bytes / 10;
  const Headers cause = cause_in_headers(origin, node, caught, longest);
  Record letter = input != nullptr ? Record::copy_of(*input) : Record();
  // It gets the wall clock's time, since retention could delete an old record before anyone has
  // seen it.
  letter.timestamp = no_timestamp;
  std::erase_if(letter.headers,
                [](const Header& header) { return header.name.starts_with(header_prefix); });

  LetterParts cut;
  if (input == nullptr && !origin.topic.empty()) cut = {"key", "headers", "value"};
  const bool has_long_message = caught.message.size() > longest;
  // The lengths of the record, its key, its value and its list of headers can each grow.
  std::size_t added = 16;
  for (const Header& header : cause) added += header_size(header);
  const std::size_t note = header_size(truncation_header({"key", "headers", "value", "message"}));
  if (input != nullptr &&
      batch_size(letter.view()) + added + (has_long_message ? note : 0) > max_bytes) {
    const std::size_t taken = batch_size(Record().view()) + added + note;
    cut = cut_to_fit(letter, max_bytes - std::min(taken, max_bytes));
  }
  if (has_long_message) cut.emplace_back("message");

  letter.headers.insert(letter.headers.end(), cause.begin(), cause.end());
  if (!cut.empty()) letter.headers.push_back(truncation_header(cut));
  return letter;
}

}  // namespace weir::operators
