#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>

#include "base/hash.hpp"

namespace weir::choices {

inline bool is_digit(char c) { return absl::ascii_isdigit(static_cast<unsigned char>(c)); }

// The hash of a word up to its first digit.
inline std::uint64_t letters_of(BytesView word) {
  return stable_hash(BytesView(word.begin(), std::ranges::find_if(word, is_digit)));
}

// Reads any JSON or text as words and numbers. Calls `visit(field, word)` for each but the names of
// fields, where `field` is letters_of() the last name before it.
template <class Visit>
void for_each_word(BytesView text, Visit visit) {
  const auto is_in_word = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  std::uint64_t field = 0;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_in_word)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_in_word);
    const BytesView word(at, end);
    at = end;
    if (BytesView(end, text.end()).starts_with("\":")) {
      field = letters_of(word);
    } else {
      visit(field, word);
    }
  }
}

}  // namespace weir::choices
