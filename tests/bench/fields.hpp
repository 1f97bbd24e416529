// The bytes of NEXMark's values, which java/NexmarkTypes.java repeats. A number has 8 bytes,
// big-endian. A text has a length of 2 bytes and then its UTF-8; a set of texts has a count of 2
// bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir::bench {

template <std::size_t width>
void append_unsigned(std::uint64_t number, std::string& out) {
  std::array<char, width> bytes{};
  for (std::size_t at = width; at > 0; number >>= 8) bytes[--at] = static_cast<char>(number);
  out.append(bytes.data(), width);
}

inline void append_field(std::int64_t number, std::string& out) {
  append_unsigned<8>(static_cast<std::uint64_t>(number), out);
}

inline void append_field(std::string_view text, std::string& out) {
  append_unsigned<2>(text.size(), out);
  out += text;
}

inline void append_field(const std::set<std::string>& texts, std::string& out) {
  append_unsigned<2>(texts.size(), out);
  for (const std::string& text : texts) append_field(text, out);
}

void append_fields(std::string& out, const auto&... values) { (append_field(values, out), ...); }

std::string fields(const auto&... values) {
  std::string out;
  append_fields(out, values...);
  return out;
}

class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::int64_t number() { return static_cast<std::int64_t>(take_unsigned(8)); }
  std::string text() { return std::string(take(take_unsigned(2))); }
  std::set<std::string> texts() {
    std::set<std::string> all;
    for (auto left = take_unsigned(2); left > 0; --left) all.insert(all.end(), text());
    return all;
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw std::out_of_range("a value is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t take_unsigned(std::size_t width) {
    std::uint64_t result = 0;
    for (const char byte : take(width)) result = (result << 8) | static_cast<unsigned char>(byte);
    return result;
  }

  std::string_view rest_;
};

}  // namespace weir::bench
