#include "shared/json_fields.hpp"

#include <nlohmann/json.hpp>

namespace weir::shared {

std::optional<std::int64_t> format_of(BytesView message) {
  std::optional<std::int64_t> format;
  JsonCursor in(message);
  in.members([&](std::string_view name) {
    if (name != "format") return in.skip_value();
    format = in.integer<std::int64_t>();
  });
  in.expect_end();
  return format;
}

void require_known(std::optional<std::int64_t> format, std::string_view what) {
  if (!format) throw_missing("format");
  if (*format > message_format) {
    throw Error(fmt::format("{} has format {}, and this Weir reads up to format {}", what, *format,
                            message_format));
  }
}

void throw_missing(std::string_view field) {
  throw SerdeError(fmt::format("the field '{}' is missing", field));
}

void JsonText::add_string(std::string_view text) {
  if (plain_prefix(text) < text.size()) return add(nlohmann::json(text).dump());
  add('"');
  add(text);
  add('"');
}

}  // namespace weir::shared
