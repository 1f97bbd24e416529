#include "inline/expression.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "document/json_value.hpp"
#include "document/limits.hpp"

namespace weir::inlined {
namespace {

using nlohmann::json;

[[noreturn]] void throw_too_large() {
  throw document::ScenarioError(
      fmt::format("a value has grown past the limit of {} MiB in memory{}",
                  document::size_limits().computed_bytes >> 20, document::how_to_raise));
}

__extension__ using Int128 = __int128;

std::optional<Int128> integer_in(const json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  return std::nullopt;
}

json number_for(Int128 whole) {
  constexpr Int128 most = std::numeric_limits<std::uint64_t>::max();
  if (whole < std::numeric_limits<std::int64_t>::min() || whole > most)
    throw document::ScenarioError("a sum does not fit a 64-bit integer");
  return whole < 0 ? json(static_cast<std::int64_t>(whole))
                   : json(static_cast<std::uint64_t>(whole));
}

double as_double(const json& number) {
  const auto converted = number.get<double>();
  if (const std::optional<Int128> whole = integer_in(number);
      whole && *whole != static_cast<Int128>(converted)) {
    throw document::ScenarioError(
        "an integer beyond 2^53 meets a double, and would be rounded to one");
  }
  return converted;
}

json with_multiple(const json& a, int sign, const json& b) {
  if (!a.is_number() || !b.is_number()) return nullptr;
  const std::optional<Int128> x = integer_in(a);
  const std::optional<Int128> y = integer_in(b);
  if (x && y) return number_for(*x + (sign * *y));
  const double total = as_double(a) + (sign * as_double(b));
  if (std::isfinite(total)) return total;
  throw document::ScenarioError("a sum does not fit a double");
}

json equal(const json& a, const json& b) {
  return document::canonical_text(a) == document::canonical_text(b);
}
json unequal(const json& a, const json& b) {
  return document::canonical_text(a) != document::canonical_text(b);
}
json less(const json& a, const json& b) { return std::is_lt(document::compare_scalars(a, b)); }
json greater(const json& a, const json& b) { return std::is_gt(document::compare_scalars(a, b)); }
json concatenate(const json& a, const json& b) {
  return of_bounded_size(document::plain_text(a) + document::plain_text(b));
}
json negate(const json& value) { return !is_truthy(value); }

// With the sign of the dividend, as in C++ and Java.
json modulo(const json& a, const json& b) {
  if (!a.is_number() || !b.is_number() || b == 0) return nullptr;
  const std::optional<Int128> dividend = integer_in(a);
  const std::optional<Int128> divisor = integer_in(b);
  if (!dividend || !divisor) return std::fmod(as_double(a), as_double(b));
  return number_for(*dividend % *divisor);
}

json words_of(const json& text) {
  json words = json::array();
  if (!text.is_string()) return words;
  std::string word;
  for (const char c : text.get_ref<const std::string&>()) {
    if (absl::ascii_isalnum(c)) {
      word += absl::ascii_tolower(c);
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
      if (words.size() > document::size_limits().record_values) throw_too_large();
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

Expression read_constant(const document::Field& source) {
  return
      [constant = source.copy()](const json& /*key*/, const json& /*value*/) { return *constant; };
}

template <json (*apply)(const json&)>
Expression read_unary(const document::Field& source) {
  return [operand = read_expression(source)](const json& key, const json& value) {
    return apply(operand(key, value));
  };
}

template <json (*apply)(const json&, const json&)>
Expression read_binary(const document::Field& source) {
  if (!source.is_list() || source.json().size() != 2) source.fail_expecting("a list of 2 operands");
  const std::vector<document::Field> operands = source.items();
  Expression left = read_expression(operands[0]);
  Expression right = read_expression(operands[1]);
  return [left = std::move(left), right = std::move(right)](const json& key, const json& value) {
    return apply(left(key, value), right(key, value));
  };
}

struct Function {
  std::string_view name;
  Expression (*read)(const document::Field& operands);
};

constexpr auto functions = std::to_array<Function>({
    {"eq", read_binary<equal>},
    {"ne", read_binary<unequal>},
    {"lt", read_binary<less>},
    {"gt", read_binary<greater>},
    {"add", read_binary<add_numbers>},
    {"mod", read_binary<modulo>},
    {"concat", read_binary<concatenate>},
    {"not", read_unary<negate>},
    {"words", read_unary<words_of>},
    {"literal", read_constant},
});

json::json_pointer read_pointer(const document::Field& source, std::string_view pointer) try {
  return json::json_pointer(std::string(pointer));
} catch (const json::parse_error&) {
  source.fail("in a JSON pointer, '~' is written '~0' and '/' is written '~1'");
}

// Null if there is no such part.
json part_at(const json& value, const json::json_pointer& pointer) try {
  return value.contains(pointer) ? value.at(pointer) : json();
} catch (const json::exception&) {
  return nullptr;  // contains() throws for a list and an index that is empty or huge.
}

bool is_reference(const document::Field& source) {
  if (!source.is_string()) return false;
  const std::string& text = source.string();
  return text.size() > 1 && text[0] == '$' && absl::ascii_isalpha(text[1]);
}

Expression read_reference(const document::Field& source) {
  constexpr auto roots = std::to_array<std::string_view>({"$key", "$value"});
  const std::string_view text = source.string();
  if (text == "$key") return [](const json& key, const json& /*value*/) { return key; };
  const std::string_view root = text.substr(0, text.find('/'));
  if (root != "$value") {
    source.fail(fmt::format(R"(unknown reference '{}'.{} A field is "$value/name", and text is )"
                            R"({{"literal": "$..."}})",
                            document::shortened(source.string()),
                            document::suggest_among(root, roots)));
  }
  const json::json_pointer pointer = read_pointer(source, text.substr(root.size()));
  return [pointer](const json& /*key*/, const json& value) { return part_at(value, pointer); };
}

Expression read_object(const document::Field& source) {
  const std::vector<std::pair<std::string, document::Field>> members = source.members();
  std::vector<std::string_view> names;
  for (const Function& function : functions) {
    names.push_back(function.name);
    const std::optional<document::Field> operands = source.find(function.name);
    if (!operands) continue;
    if (members.size() > 1) operands->fail("an operator must be the only field of its object");
    return function.read(*operands);
  }
  // A misspelt operator would otherwise pass for a constant, and a filter on it keep everything.
  if (members.size() == 1) {
    const auto& [name, operands] = members.front();
    if (operands.is_list() || operands.is_object() || is_reference(operands)) {
      source.fail(fmt::format(R"(unknown operator '{}'.{} A constant is {{"literal": ...}})",
                              document::shortened(name), document::suggest_among(name, names)));
    }
  }
  return read_constant(source);
}

}  // namespace

Expression read_expression(const document::Field& source) {
  if (is_reference(source)) return read_reference(source);
  return source.is_object() ? read_object(source) : read_constant(source);
}

bool is_truthy(const json& value) {
  return value.is_boolean() ? value.get<bool>() : !value.is_null();
}

json of_bounded_size(json value) {
  if (document::weight_of(value) > document::size_limits().computed_bytes) throw_too_large();
  return value;
}

json add_numbers(const json& a, const json& b) { return with_multiple(a, 1, b); }
json subtract_numbers(const json& a, const json& b) { return with_multiple(a, -1, b); }

}  // namespace weir::inlined
