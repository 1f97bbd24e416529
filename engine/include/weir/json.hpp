// JSON serdes. With this header, nlohmann::json and each type that it can convert (through to_json
// and from_json, or NLOHMANN_DEFINE_TYPE_*) have a default serde. Include it where such a type is
// defined, so that every file sees the same default.
#pragma once

#include <nlohmann/json.hpp>
#include <type_traits>

#include "weir/serde.hpp"

namespace weir {

template <class T>
concept JsonConvertible = std::is_constructible_v<nlohmann::json, const T&> &&
                          requires(const nlohmann::json& document) { document.template get<T>(); };

template <JsonConvertible T>
Serde<T> json_serde() {
  return {[](const T& value, Bytes& out) {
            try {
              out += nlohmann::json(value).dump();
            } catch (const nlohmann::json::exception& error) {
              throw SerdeError(error.what());
            }
          },
          [](BytesView bytes) -> T {
            try {
              if constexpr (std::is_same_v<T, nlohmann::json>) {
                return nlohmann::json::parse(bytes);
              } else {
                return nlohmann::json::parse(bytes).template get<T>();
              }
            } catch (const nlohmann::json::exception& error) {
              throw SerdeError(error.what());
            }
          },
          {.encoding = Encoding::json}};
}

template <JsonConvertible T>
  requires(!std::is_arithmetic_v<T>)
struct DefaultSerde<T> {
  static Serde<T> get() { return json_serde<T>(); }
};

}  // namespace weir
