#include "weir/detail/printing.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <ostream>

namespace weir::detail {

void print_text(std::ostream& out, std::string_view text) { out << text; }

void print_quoted(std::ostream& out, std::string_view text) {
  out << '"' << absl::Utf8SafeCEscape({text.data(), text.size()}) << '"';
}

void print_number(std::ostream& out, std::int64_t number) { out << number; }
void print_number(std::ostream& out, std::uint64_t number) { out << number; }
void print_number(std::ostream& out, double number) { out << fmt::to_string(number); }

}  // namespace weir::detail
