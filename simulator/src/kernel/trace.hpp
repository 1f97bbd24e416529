#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>

#include "support/hash.hpp"

namespace weir::sim {

// All that happens in a simulation. It is always hashed, and put into words only if someone reads
// it.
class Trace {
 public:
  using Reader = std::function<void(std::string_view line)>;

  explicit Trace(Reader reader = {}) : reader_(std::move(reader)) {}

  // The arguments are integers and strings.
  template <class... Args>
  void note(std::string_view format, const Args&... args) {
    mix(format.size(), args...);
    if (reader_) reader_(fmt::format(fmt::runtime(format), args...));
  }

  // For what would be no use to a reader.
  template <class... Args>
  void mix(const Args&... args) {
    (add(args), ...);
  }

  std::uint64_t hash() const { return hash_.value(); }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      hash_.add(std::string_view(value).size());
      hash_.add(std::string_view(value));
    } else {
      hash_.add(static_cast<std::uint64_t>(value));
    }
  }

  Reader reader_;
  StableHash hash_;
};

}  // namespace weir::sim
