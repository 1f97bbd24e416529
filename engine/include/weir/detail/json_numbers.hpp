// Finds a number that from_json has changed. nlohmann/json casts each number to its field's type,
// and offers no hook there, so this works from outside: it writes the value back, and looks for a
// number that returns as its cast. It then reads variations of the document, to tell a cast from a
// coincidence and from a conversion that the type makes on purpose.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/json_reader.hpp"

namespace weir::detail {

// Holds each int64, uint64 and double exactly.
using WideNumber = long double;
static_assert(std::numeric_limits<WideNumber>::digits >= 64);

// `scalar` is a number or a boolean.
inline WideNumber wide(const nlohmann::json& scalar) {
  if (scalar.is_boolean()) return scalar.get<bool>() ? 1 : 0;
  if (scalar.is_number_float()) return scalar.get<double>();
  if (scalar.is_number_unsigned()) return static_cast<WideNumber>(scalar.get<std::uint64_t>());
  return static_cast<WideNumber>(scalar.get<std::int64_t>());
}

inline WideNumber as_float(WideNumber number) {
  if (std::abs(number) < 0x1.ffffffp127L) return static_cast<float>(number);
  return std::copysign(std::numeric_limits<WideNumber>::infinity(), number);
}

inline bool fits_64_bits(WideNumber number) { return number >= -0x1p63L && number < 0x1p64L; }

// A JSON integer if the number is whole and fits, and otherwise a double.
inline nlohmann::json json_number(WideNumber number) {
  if (std::trunc(number) != number || !fits_64_bits(number)) return static_cast<double>(number);
  if (number < 0) return static_cast<std::int64_t>(number);
  return static_cast<std::uint64_t>(number);
}

// A decimal may become the nearest float, as long as that is neither 0 nor infinite.
inline bool is_kept_as(const nlohmann::json& read, const nlohmann::json& written) {
  if (read.is_boolean() || !written.is_number()) return read.is_boolean() && written.is_boolean();
  if (!read.is_number()) return false;
  const WideNumber number = wide(read);
  const WideNumber result = wide(written);
  return number == result || (read.is_number_float() && written.is_number_float() &&
                              std::isnormal(result) && as_float(number) == result);
}

// A number or boolean that the other document does not have in the same place.
struct UnmatchedNumber {
  nlohmann::json* node = nullptr;
  // A hash of its path, which the items of a long list share.
  std::size_t field = 0;
};

inline void find_unmatched(nlohmann::json& part, const nlohmann::json* other, bool part_was_read,
                           std::size_t field, std::vector<UnmatchedNumber>& found) {
  using Json = nlohmann::json;
  if (part.is_object()) {
    const auto* others = other == nullptr ? nullptr : other->get_ptr<const Json::object_t*>();
    for (auto& [name, member] : part.get_ref<Json::object_t&>()) {
      if (member.is_string()) continue;
      const Json* match = nullptr;
      if (others != nullptr) {
        if (const auto same = others->find(name); same != others->end()) match = &same->second;
      }
      const std::size_t step = part_was_read ? std::hash<std::string>()(name) : 0;
      find_unmatched(member, match, part_was_read, (field * 31) + step, found);
    }
  } else if (part.is_array()) {
    constexpr std::size_t longest_tuple = 8;
    for (std::size_t i = 0; i < part.size(); ++i) {
      const bool has_match = other != nullptr && other->is_array() && i < other->size();
      find_unmatched(part[i], has_match ? &(*other)[i] : nullptr, part_was_read,
                     (field * 31) + (part.size() <= longest_tuple ? i : 0), found);
    }
  } else if (part.is_number() || part.is_boolean()) {
    if (other == nullptr || !(part_was_read ? is_kept_as(part, *other) : is_kept_as(*other, part)))
      found.push_back({&part, field});
  }
}

// Reads a document as the type, and writes the value back.
using JsonRoundTrip = nlohmann::json (*)(const nlohmann::json& document);

// Replaces one number of a document, to see how the type reads it. Each method restores the
// document.
class NumberProbe {
  using Json = nlohmann::json;

 public:
  NumberProbe(const Json& document, Json& node, const Json& written, JsonRoundTrip round_trip)
      : document_(document), node_(node), written_(text_of(written)), round_trip_(round_trip) {}

  // Why the number has become `result`, if that is the work of a cast.
  const char* cast_to(WideNumber result) {
    const WideNumber number = wide(node_);
    if (!acts_as(result) || (acts_as(neighbour(result, 1)) && acts_as(neighbour(result, -1))))
      return nullptr;
    if (node_.is_boolean()) return acts_as(result + 2) ? nullptr : "a boolean is not a number";
    if (!std::isfinite(result)) return out_of_range;
    if (node_.is_number_float()) {
      if (!reads_integer(result))
        return result == 0 && as_float(number) == 0 && takes_boolean() ? out_of_range : nullptr;
      if (std::trunc(number) != number)
        return "the number is not whole, and its type is an integer";
      if (!fits_64_bits(number) || !acts_as(number)) return out_of_range;
    }
    if (wraps(number, result)) return out_of_range;
    const bool is_rounded = result == as_float(number) || result == static_cast<double>(number);
    // Some writers give a large double as its shortest digits, and then zeros.
    const bool spells_double = std::abs(number) > 1e17L && result == static_cast<double>(number) &&
                               has_digits_of(node_.dump(), static_cast<double>(number));
    return is_rounded && !spells_double ? "its floating-point type would round this whole number"
                                        : nullptr;
  }

  // For a number that the parser has rounded. A double may take a decimal of any length.
  bool needs_every_digit(const std::string& text) {
    const WideNumber number = wide(node_);
    if (acts_as(1) && acts_as(2) && acts_as(-1)) return false;
    if (takes_any_json()) return true;
    if (is_whole_text(text) && !has_digits_of(text, static_cast<double>(number))) return true;
    return number == 0 || reads_integer(1);
  }

 private:
  static constexpr const char* out_of_range = "the number is outside the range of its type";

  static WideNumber neighbour(WideNumber number, int side) {
    if (!std::isfinite(number)) return side;
    // A float cannot tell large integers from the next.
    return number + (side * std::ceil((std::abs(number) + 1) / 0x1p20L));
  }

  // Results are compared as text: the library's == rounds integers, and fails on NaN.
  static std::string text_of(const Json& value) {
    return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  }

  // The result of a round trip with `replacement` as the number. Nothing if the type rejects it.
  std::optional<std::string> with(Json replacement) {
    std::optional<std::string> result;
    wrong_type_ = false;
    node_.swap(replacement);
    try {
      result = text_of(round_trip_(document_));
    } catch (const Json::type_error&) {
      wrong_type_ = true;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `result` says so
    }
    node_.swap(replacement);
    return result;
  }

  bool acts_as(WideNumber number) { return with(json_number(number)) == written_; }

  bool same_result(Json first, Json second) {
    const std::optional<std::string> result = with(std::move(first));
    return result && result == with(std::move(second));
  }

  // The library lets a boolean into a float and into an integer of less than 64 bits.
  bool takes_boolean() { return with(true) || !wrong_type_; }
  bool takes_any_json() { return with(Json::object()).has_value(); }

  // Whether the type reads the number as an integer, and not as a double that it rounds itself.
  bool reads_integer(WideNumber accepted) {
    const WideNumber base = std::abs(accepted) < 0x1p31L ? std::trunc(accepted) : 1;
    const auto fraction = static_cast<double>(base + (base < 0 ? -0.75L : 0.75L));
    constexpr std::int64_t last_exact = std::int64_t{1} << 53;
    return same_result(json_number(base), fraction) &&
           (takes_boolean() || !same_result(last_exact, last_exact + 1));
  }

  // Whether `result` is caused by integer overflow, and not by clamping or another modulus.
  bool wraps(WideNumber number, WideNumber result) {
    if (std::abs(number - result) == 0x1p64L) return true;
    for (const WideNumber period : {0x1p8L, 0x1p16L, 0x1p32L}) {
      if (std::fmod(number - result, period) == 0 && acts_as(result + period) &&
          acts_as(result - period) && !acts_as(result + (period / 2)))
        return true;
    }
    return false;
  }

  const Json& document_;
  Json& node_;
  std::string written_;
  JsonRoundTrip round_trip_;
  bool wrong_type_ = false;
};

// Each probe reads the whole document, so their number is bounded.
constexpr std::size_t most_probed_fields = 64;

// What casts to the arithmetic types can make of a number.
inline std::set<WideNumber> casts_of(const nlohmann::json& scalar) {
  const WideNumber number = wide(scalar);
  if (scalar.is_boolean()) return {number};
  std::set<WideNumber> casts{as_float(number), static_cast<double>(number)};
  for (const WideNumber period : {0x1p8L, 0x1p16L, 0x1p32L, 0x1p64L}) {
    const WideNumber rest = std::fmod(std::trunc(number), period);
    casts.insert({rest, rest < 0 ? rest + period : rest - period});
    // Processors differ in what they give for a double that is out of range.
    if (scalar.is_number_float() && std::abs(number) >= period / 2)
      casts.insert({0, -period / 2, period / 2, (period / 2) - 1, period - 1});
  }
  casts.erase(number);
  return casts;
}

// The cause, after the path of the first number that a cast has changed. `gained` has the numbers
// of `written` that are not in the same place in `read`.
inline std::optional<std::string> find_cast(nlohmann::json& read, const nlohmann::json& written,
                                            const std::vector<UnmatchedNumber>& gained,
                                            JsonRoundTrip round_trip) {
  std::vector<UnmatchedNumber> lost;
  find_unmatched(read, &written, true, 0, lost);
  if (lost.empty()) return std::nullopt;

  // A number that has only moved, as to a field of another name, is lost as often as gained.
  std::map<WideNumber, int> balance;
  for (const UnmatchedNumber& each : gained) {
    if (each.node->is_number() && !std::isnan(wide(*each.node))) ++balance[wide(*each.node)];
  }
  const auto entry_for = [&](const nlohmann::json& scalar) {
    if (scalar.is_boolean()) return balance.end();
    const auto same = balance.find(wide(scalar));
    const WideNumber rounded = as_float(wide(scalar));
    const bool may_round =
        scalar.is_number_float() && std::isnormal(rounded) && std::trunc(rounded) != rounded;
    return same == balance.end() && may_round ? balance.find(rounded) : same;
  };
  for (const UnmatchedNumber& each : lost) {
    if (const auto entry = entry_for(*each.node); entry != balance.end()) --entry->second;
  }

  std::set<std::pair<std::size_t, bool>> cleared;
  for (const UnmatchedNumber& each : lost) {
    const auto entry = entry_for(*each.node);
    if (entry != balance.end() && entry->second >= 0) continue;
    const std::pair kind(each.field, each.node->is_number_float());
    if (cleared.contains(kind)) continue;
    for (const WideNumber result : casts_of(*each.node)) {
      if (!balance.contains(result)) continue;
      NumberProbe probe(read, *each.node, written, round_trip);
      if (const char* cause = probe.cast_to(result)) return at_json_path(read, *each.node, cause);
      cleared.insert(kind);
    }
    if (cleared.size() == most_probed_fields) break;
  }
  return std::nullopt;
}

inline std::optional<std::string> find_lost_digits(ParsedJson& parsed,
                                                   const nlohmann::json& written,
                                                   JsonRoundTrip round_trip) {
  std::set<std::string> cleared;
  for (const RoundedNumber& number : parsed.rounded) {
    nlohmann::json& node = parsed.document.at(number.place);
    // The items of a list are one field.
    std::string field = number.place.to_string() + (is_whole_text(number.text) ? "" : ".");
    if (parsed.rounded.size() > most_probed_fields)
      std::erase_if(field, [](char c) { return c >= '0' && c <= '9'; });
    if (!cleared.insert(field).second) continue;
    if (NumberProbe(parsed.document, node, written, round_trip).needs_every_digit(number.text))
      return at_json_path(parsed.document, node, why_rounded(number.text));
    if (cleared.size() == most_probed_fields) break;
  }
  return std::nullopt;
}

// `write` gives the JSON of the value that was read from `parsed`. Throws SerdeError.
template <class Write>
void require_numbers_kept(ParsedJson& parsed, const Write& write, JsonRoundTrip round_trip) {
  nlohmann::json written;
  try {
    written = write();
  } catch (const std::exception&) {
    return;  // A type that is only ever read may have a to_json that throws.
  }
  std::vector<UnmatchedNumber> gained;
  find_unmatched(written, &parsed.document, false, 0, gained);
  std::optional<std::string> problem;
  if (!parsed.rounded.empty()) problem = find_lost_digits(parsed, written, round_trip);
  if (!problem && !gained.empty())
    problem = find_cast(parsed.document, written, gained, round_trip);
  if (problem) throw SerdeError(*problem);
}

}  // namespace weir::detail
