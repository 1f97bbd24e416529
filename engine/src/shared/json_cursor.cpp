#include "shared/json_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "weir/errors.hpp"

namespace weir::shared {
namespace {

// Skipping recurses, so this protects the stack.
constexpr int deepest_skip = 100;

constexpr auto plain_characters = [] {
  std::array<bool, 256> is_plain{};
  for (std::size_t c = ' '; c <= '~'; ++c) is_plain.at(c) = c != '"' && c != '\\';
  return is_plain;
}();

}  // namespace

std::size_t plain_prefix(std::string_view text) {
  const auto is_plain = [](char c) { return plain_characters[static_cast<unsigned char>(c)]; };
  return static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_plain) -
                                  text.begin());
}

bool JsonCursor::boolean() {
  if (accept("true")) return true;
  if (!accept("false")) fail("true or false");
  return false;
}

std::string_view JsonCursor::string() {
  expect('"');
  const std::size_t start = at_;
  at_ += plain_prefix(text_.substr(start));
  if (at_ == text_.size() || text_[at_] != '"') return unescape(start - 1);
  return text_.substr(start, at_++ - start);
}

// Escapes and UTF-8 are rare, and left to the library.
std::string_view JsonCursor::unescape(std::size_t start) {
  while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
  const auto parsed = nlohmann::json::parse(text_.substr(start, at_ + 1 - start), nullptr,
                                            /*allow_exceptions=*/false);
  if (!parsed.is_string()) {
    at_ = start;
    fail("a valid string");
  }
  ++at_;
  unescaped_ = parsed.get<std::string>();
  return unescaped_;
}

std::string_view JsonCursor::number() {
  const auto next_is = [this](char one, char other) {
    const bool is = at_ < text_.size() && (text_[at_] == one || text_[at_] == other);
    at_ += is ? 1 : 0;
    return is;
  };
  const auto digits = [this] {
    const std::size_t first = at_;
    while (at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9') ++at_;
    if (at_ == first) fail("a digit");
  };
  peek();
  const std::size_t start = at_;
  next_is('-', '-');
  if (!next_is('0', '0')) digits();
  if (next_is('.', '.')) digits();
  if (next_is('e', 'E')) {
    next_is('+', '-');
    digits();
  }
  return text_.substr(start, at_ - start);
}

bool JsonCursor::accept(std::string_view word) {
  if (peek() != word.front() || !text_.substr(at_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

void JsonCursor::skip_value(int depth) {
  if (depth > deepest_skip) fail("less nesting");
  switch (peek()) {
    case '{':
      return members([&](std::string_view) { skip_value(depth + 1); });
    case '[':
      return items([&] { skip_value(depth + 1); });
    case '"':
      string();
      return;
    default:
      if (!accept("null") && !accept("true") && !accept("false")) number();
  }
}

void JsonCursor::expect_end() {
  peek();
  if (at_ < text_.size()) fail("the end");
}

void JsonCursor::fail(std::string_view expected) const {
  throw SerdeError(fmt::format("expected {} at byte {} of the JSON", expected, at_));
}

}  // namespace weir::shared
