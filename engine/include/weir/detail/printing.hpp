// Prints a value of any type as well as it can, for a failure that must show what a serde was
// given. Nothing in weir::detail is public API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>
#include <utility>

namespace weir::detail {

void print_text(std::ostream& out, std::string_view text);
void print_quoted(std::ostream& out, std::string_view text);
void print_number(std::ostream& out, std::int64_t number);
void print_number(std::ostream& out, std::uint64_t number);
void print_number(std::ostream& out, double number);

constexpr std::size_t most_printed_fields = 8;

template <std::size_t>
struct AnyField {
  template <class T>
    requires(!std::is_union_v<T>)
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Derived>
struct AnyBase {
  template <class T>
    requires std::is_base_of_v<T, Derived> && (!std::is_same_v<T, Derived>)
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// A structured binding of the wrong size does not compile, so this must never be true by mistake.
// Parentheses, unlike braces, do not reach into an array or a union.
template <class T, std::size_t... index>
constexpr bool has_just_these_fields(std::index_sequence<index...> /*fields*/) {
  return requires { T{AnyField<index>()...}; } && std::is_constructible_v<T, AnyField<index>...> &&
         !requires { T{AnyField<index>()..., {}}; } &&
         !requires { T{AnyField<index>()..., AnyField<0>()}; };
}

// 0 unless it is a plain struct with a few fields.
template <class T, std::size_t count = most_printed_fields>
constexpr std::size_t field_count() {
  if constexpr (count < 2 || !std::is_aggregate_v<T> || !std::is_class_v<T>) {
    return 0;
  } else if constexpr (has_just_these_fields<T>(std::make_index_sequence<count>())) {
    return requires { T{AnyBase<T>()}; } || requires {
      T{AnyBase<T>(), AnyField<0>()};
    } || !requires { T{}; } ? 0 : count;
  } else {
    return field_count<T, count - 1>();
  }
}

template <class T>
void print_value(std::ostream& out, const T& value);

template <class... Fields>
void print_fields(std::ostream& out, const Fields&... fields) {
  std::string_view before = "{";
  ((print_text(out, std::exchange(before, ", ")), print_value(out, fields)), ...);
  print_text(out, "}");
}

template <std::size_t count, class T>
void print_struct(std::ostream& out, const T& value) {
  // clang-format off
  if constexpr (count == 2) { const auto& [a, b] = value; print_fields(out, a, b); }
  if constexpr (count == 3) { const auto& [a, b, c] = value; print_fields(out, a, b, c); }
  if constexpr (count == 4) { const auto& [a, b, c, d] = value; print_fields(out, a, b, c, d); }
  if constexpr (count == 5) { const auto& [a, b, c, d, e] = value; print_fields(out, a, b, c, d, e); }
  if constexpr (count == 6) { const auto& [a, b, c, d, e, f] = value; print_fields(out, a, b, c, d, e, f); }
  if constexpr (count == 7) { const auto& [a, b, c, d, e, f, g] = value; print_fields(out, a, b, c, d, e, f, g); }
  if constexpr (count == 8) { const auto& [a, b, c, d, e, f, g, h] = value; print_fields(out, a, b, c, d, e, f, g, h); }
  // clang-format on
}

// The standard library's operator<< for a wrapper can be declared and yet not compile.
template <class T>
concept Wrapper = requires(const T& value) { *value, static_cast<bool>(value); };

// What it cannot print shows as "?".
template <class T>
void print_value(std::ostream& out, const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    print_number(out, static_cast<double>(value));
  } else if constexpr (std::is_unsigned_v<T>) {
    print_number(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    print_number(out, static_cast<std::int64_t>(value));
  } else if constexpr (std::is_pointer_v<T> ||
                       std::is_array_v<T>) {  // NOLINT(bugprone-branch-clone)
    print_text(out, "?");
  } else if constexpr (requires {
                         requires std::is_same_v<decltype(value.data()), const char*>;
                         value.size();
                       }) {
    print_quoted(out, {value.data(), value.size()});
  } else if constexpr (requires { value.has_value(), *value; }) {
    value.has_value() ? print_value(out, *value) : print_text(out, "null");
  } else if constexpr (requires { value.time_since_epoch(); }) {
    print_value(out, value.time_since_epoch());
  } else if constexpr (requires {
                         typename T::period;
                         value.count();
                       }) {
    print_value(out, value.count());
  } else if constexpr (requires { PrintTo(value, &out); }) {
    PrintTo(value, &out);
  } else if constexpr (!Wrapper<T> && requires { operator<<(out, value); }) {
    operator<<(out, value);
  } else if constexpr (requires {
                         typename T::value_type;
                         value.begin() != value.end();
                       }) {
    print_text(out, "[");
    for (std::string_view before; const auto& item : value) {
      print_text(out, std::exchange(before, ", "));
      print_value(out, item);
    }
    print_text(out, "]");
  } else if constexpr (requires {
                         value.first, value.second;
                         typename T::first_type;
                       }) {
    print_fields(out, value.first, value.second);
  } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
    print_text(out, "?");
  } else if constexpr (field_count<T>() > 0) {
    print_struct<field_count<T>()>(out, value);
  } else {
    print_text(out, "?");
  }
}

}  // namespace weir::detail
