// Passes values between the processes of one search, which all run the same program. A type that is
// not trivially copyable lists its members in a static fields(self).
#pragma once

#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace weir::choices {

template <class T>
concept IsFlatArray =
    std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;

template <class T>
void pack_into(std::string& bytes, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (IsFlatArray<T>) {
    pack_into(bytes, value.size());
    bytes.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
  } else if constexpr (requires { value.size(); }) {
    pack_into(bytes, value.size());
    for (const auto& item : value) pack_into(bytes, item);
  } else {
    std::apply([&](const auto&... field) { (pack_into(bytes, field), ...); }, T::fields(value));
  }
}

template <class T>
void unpack_from(std::string_view& bytes, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else if constexpr (requires { value.size(); }) {
    std::size_t size = 0;
    unpack_from(bytes, size);
    value.resize(size);
    for (auto& item : value) unpack_from(bytes, item);
  } else {
    std::apply([&](auto&... field) { (unpack_from(bytes, field), ...); }, T::fields(value));
  }
}

template <class T>
std::string packed(const T& value) {
  std::string bytes;
  pack_into(bytes, value);
  return bytes;
}

template <class T>
T unpacked(std::string_view bytes) {
  T value{};
  unpack_from(bytes, value);
  return value;
}

}  // namespace weir::choices
