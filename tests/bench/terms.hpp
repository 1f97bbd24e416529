// What the topologies, the generators and the expected results must agree on. The files in java/
// repeat it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

constexpr std::int32_t partitions = 4;
constexpr std::chrono::milliseconds window_size = std::chrono::minutes(2);
constexpr std::chrono::milliseconds window_grace = std::chrono::seconds(10);

// The size of NEXMark's windows, and the gap between its sessions.
constexpr std::chrono::milliseconds nexmark_period = std::chrono::seconds(10);
constexpr std::chrono::milliseconds nexmark_hop = std::chrono::seconds(2);
// Longer than any input, or Kafka Streams would drop much of a backlog behind a repartition.
constexpr std::chrono::milliseconds nexmark_grace = std::chrono::hours(1);

// Twelve values in thirteen pass.
inline bool passes_filter(std::string_view value) { return value.front() > 'b'; }

inline void to_upper_case(std::string& text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

inline std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words;
  for (std::size_t start = 0; start < line.size();) {
    words.emplace_back(line.substr(start, line.find(' ', start) - start));
    start += words.back().size() + 1;
  }
  return words;
}

inline std::int64_t amount_of(std::string_view value) { return value.front(); }

inline std::string joined(std::string_view value, std::string_view row) {
  constexpr std::size_t joined_bytes = 20;
  std::string result;
  result.reserve(value.size() + joined_bytes);
  result.append(value).append(row.substr(0, joined_bytes));
  return result;
}

}  // namespace weir::bench
