#include "shared/json_fields.hpp"

#include <fmt/compile.h>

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

char* JsonText::extend(std::size_t bytes) {
  text_.resize(text_.size() + bytes);
  return text_.end() - bytes;
}

void JsonText::add(std::string_view token) { token.copy(extend(token.size()), token.size()); }

void JsonText::add_string(std::string_view text) {
  if (plain_prefix(text) < text.size()) return add(nlohmann::json(text).dump());
  char* const quoted = extend(text.size() + 2);
  quoted[0] = quoted[text.size() + 1] = '"';
  text.copy(quoted + 1, text.size());
}

void JsonText::add_task(TaskId task) {
  fmt::format_to(fmt::appender(text_), FMT_COMPILE("\"{}_{}\""), task.subtopology, task.partition);
}

void JsonText::add_name(std::string_view name) {
  separate();
  char* const quoted = extend(name.size() + 3);
  quoted[0] = quoted[name.size() + 1] = '"';
  quoted[name.size() + 2] = ':';
  name.copy(quoted + 1, name.size());
}

}  // namespace weir::shared
