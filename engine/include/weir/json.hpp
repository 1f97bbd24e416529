// JSON serdes. With this header, nlohmann::json and each type that it can convert (through to_json
// and from_json, or NLOHMANN_DEFINE_TYPE_*) have a default serde. Include it where such a type is
// defined, so that every file sees the same default.
#pragma once

#include <cmath>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <type_traits>
#include <utility>

#include "weir/detail/json_numbers.hpp"
#include "weir/detail/json_reader.hpp"
#include "weir/serde.hpp"

namespace weir {

template <class T>
concept JsonConvertible = std::is_constructible_v<nlohmann::json, const T&> &&
                          requires(const nlohmann::json& document) { document.template get<T>(); };

namespace detail {

// JSON has no spelling for NaN or an infinity, and the library would write null.
inline void require_writable(const nlohmann::json& document, const nlohmann::json& part,
                             std::size_t depth) {
  if (part.is_number_float() && !std::isfinite(part.get<double>())) {
    throw SerdeError(at_json_path(document, part, "JSON cannot hold NaN or an infinity"));
  }
  if (!part.is_structured()) return;
  if (depth == max_json_nesting) throw SerdeError(nested_too_deeply(max_json_nesting));
  for (const nlohmann::json& child : part) require_writable(document, child, depth + 1);
}

inline void append_json(const nlohmann::json& document, Bytes& out) {
  require_writable(document, document, 0);
  out += document.dump();
}

template <class T>
T read_json(BytesView bytes) {
  if constexpr (std::is_same_v<T, nlohmann::json>) {
    return parse_json(bytes).document;
  } else {
    ParsedJson parsed = parse_json(bytes, {.may_round = true});
    T value = std::as_const(parsed.document).template get<T>();
    require_numbers_kept(
        parsed, [&] { return nlohmann::json(std::as_const(value)); },
        [](const nlohmann::json& document) { return nlohmann::json(document.get<T>()); });
    return value;
  }
}

}  // namespace detail

// Throws SerdeError for a number that its field cannot hold, for NaN and infinities, and for more
// than 512 levels of nesting. Reading calls to_json too, to see what has become of the numbers.
template <JsonConvertible T>
Serde<T> json_serde() {
  return {[](const T& value, Bytes& out) {
            try {
              // A nlohmann::json is not copied, since copying one that is too deep overflows the
              // stack.
              if constexpr (std::is_same_v<T, nlohmann::json>) {
                detail::append_json(value, out);
              } else {
                detail::append_json(nlohmann::json(value), out);
              }
            } catch (const nlohmann::json::exception& error) {
              throw SerdeError(detail::without_quoted_input(error.what()));
            }
          },
          [](BytesView bytes) -> T {
            try {
              return detail::read_json<T>(bytes);
            } catch (const detail::InvalidJson& error) {
              // Rethrown as a SerdeError, since a dead letter names the exception's type.
              throw SerdeError(error.with_position());
            } catch (const nlohmann::json::exception& error) {
              throw SerdeError(detail::without_quoted_input(error.what()));
            }
          },
          {.encoding = Encoding::json}};
}

// Never defined, as ThereIsNoDefaultSerdeFor.
template <class T>
struct ThereIsNoJsonSerdeFor;  // Give the type to_json() and from_json().

template <class T>
  requires(!JsonConvertible<T>)
ThereIsNoJsonSerdeFor<T> json_serde();

template <JsonConvertible T>
  requires(!std::is_arithmetic_v<T>)
struct DefaultSerde<T> {
  static Serde<T> get() { return json_serde<T>(); }
};

}  // namespace weir
