#include "weir/detail/redaction.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/numbers.hpp"

namespace weir::detail {
namespace {

// `text` follows the library's prefix. Only the wordings that are known to quote nothing are kept.
std::string json_cause(int id, std::string_view text) {
  // With JSON_DIAGNOSTICS, a path of names from the input comes first.
  if (const std::size_t end = text.rfind(") "); text.starts_with('(') && end != std::string::npos)
    text.remove_prefix(end + 2);

  constexpr std::string_view before_key = "key '";
  constexpr std::string_view after_key = "' not found";
  const bool is_of_types = (id >= 201 && id <= 214) || (id >= 301 && id <= 315);
  if (is_of_types || id == 401) return std::string(text);
  if (id == 101) return std::string(text.substr(0, text.find("; last read")));
  if (id == 316) return "a string is not UTF-8";
  if (id == 406) return "a number is too large for a double";
  if (id == 403) {
    const std::size_t end = text.rfind(after_key);
    const bool has_key =
        text.starts_with(before_key) && end != std::string::npos && end >= before_key.size();
    const std::string_view key =
        has_key ? text.substr(before_key.size(), end - before_key.size()) : "";
    return fmt::format("key '{}' not found", shown_field_name(key));
  }
  return "its text is left out, as it may quote the record";
}

}  // namespace

std::string_view shown_field_name(std::string_view name) {
  constexpr std::size_t longest = 48;
  constexpr std::ptrdiff_t most_digits = 2;
  const std::ptrdiff_t digits = std::ranges::count_if(name, absl::ascii_isdigit);
  return is_identifier(name) && name.size() <= longest && digits <= most_digits ? name : "*";
}

// This looks at the text and not the type, since a user's exception may include the library's
// message.
std::string without_quoted_input(std::string_view message) {
  // As in "[json.exception.parse_error.101] ".
  const std::size_t end = message.find("] ", message.find("[json.exception."));
  if (end == std::string_view::npos) return std::string(message);
  const std::size_t number = message.rfind('.', end) + 1;
  const int id = parse_integer<int>(message.substr(number, end - number)).value_or(0);
  return std::string(message.substr(0, end + 2)) + json_cause(id, message.substr(end + 2));
}

}  // namespace weir::detail
