#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace weir::shared {

// Reads JSON text from left to right, for a caller that knows what comes next. It builds no
// document, which would cost ten times as much. Every method throws SerdeError for text that is not
// JSON, or not what was asked for.
class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : text_(text) {}

  bool boolean();
  // Valid until the next string or member's name is read.
  std::string_view string();
  template <class Int>
  Int integer() {
    const std::optional<Int> value = parse_integer<Int>(number());
    if (!value) fail("a whole number in range");
    return *value;
  }

  // Calls `read_item()` for each item of an array. That must take one value.
  void items(const auto& read_item) { sequence('[', ']', read_item); }
  // The same with `read_member(name)`, for an object.
  void members(const auto& read_member) {
    sequence('{', '}', [&] {
      const std::string_view name = string();
      expect(':');
      read_member(name);
    });
  }

  void skip_value() { skip_value(0); }
  void expect_end();

 private:
  void sequence(char opening, char closing, const auto& read_one) {
    expect(opening);
    if (accept(closing)) return;
    do {
      read_one();
    } while (accept(','));
    expect(closing);
  }

  // The next character that is no whitespace, or zero at the end.
  char peek() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) return c;
    }
    return '\0';
  }
  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }
  void expect(char c) {
    if (!accept(c)) fail({&c, 1});
  }
  bool accept(std::string_view word);
  std::string_view number();
  std::string_view unescape(std::size_t start);
  void skip_value(int depth);
  [[noreturn]] void fail(std::string_view expected) const;

  std::string_view text_;
  std::size_t at_ = 0;
  std::string unescaped_;
};

// How many of the first characters stand for themselves in a JSON string, and are ASCII.
std::size_t plain_prefix(std::string_view text);

}  // namespace weir::shared
