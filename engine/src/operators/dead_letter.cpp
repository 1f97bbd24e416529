#include "operators/dead_letter.hpp"

#include <typeinfo>

#include "support/names.hpp"

namespace weir {
namespace {

// Kafka Streams' names.
constexpr std::string_view header_prefix = "__streams.errors.";

Headers cause_in_headers(const Origin& origin, std::string_view node, const Mishap& mishap,
                         std::size_t longest) {
  Headers headers;
  const auto add = [&](std::string_view name, std::string_view value) {
    headers.push_back({std::string(header_prefix).append(name), Bytes(value.substr(0, longest))});
  };
  add("exception", mishap.type);
  add("message", mishap.message);
  add("node", node);
  if (origin.topic.empty()) return headers;
  add("topic", origin.topic);
  add("partition", std::to_string(origin.partition));
  add("offset", std::to_string(origin.offset));
  return headers;
}

}  // namespace

Mishap Mishap::of(const std::exception& error) { return {name_of(typeid(error)), error.what()}; }

std::size_t size_on_the_wire(const RecordView& record) {
  constexpr std::size_t batch_and_record = 100;
  constexpr std::size_t per_header = 10;
  std::size_t size = batch_and_record + payload_size(record);
  for (const Header& header : record.headers)
    size += per_header + header.name.size() + (header.value ? header.value->size() : 0);
  return size;
}

Record dead_letter(const RecordView* input, const Origin& origin, std::string_view node,
                   const Mishap& mishap, std::size_t max_bytes) {
  const Headers cause = cause_in_headers(origin, node, mishap, max_bytes / 8);
  if (input == nullptr) return {.headers = cause};
  Record letter = Record::copy_of(*input);
  // The wall clock's, since retention could take an old record before anyone has seen it.
  letter.timestamp = no_timestamp;
  std::erase_if(letter.headers,
                [](const Header& header) { return header.name.starts_with(header_prefix); });
  letter.headers.insert(letter.headers.end(), cause.begin(), cause.end());
  if (size_on_the_wire(letter.view()) <= max_bytes) return letter;

  letter = {.key = std::move(letter.key), .headers = cause};
  if (size_on_the_wire(letter.view()) > max_bytes) letter.key.reset();
  return letter;
}

}  // namespace weir
