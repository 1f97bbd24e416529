#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>

#include "base/hash.hpp"

namespace weir::kernel {

// All that happens in a simulation. It is always hashed, and put into words only if someone reads
// it.
class Trace {
 public:
  using Reader = std::function<void(std::string_view line)>;

  struct Readers {
    Reader all;
    // Gets only what is told.
    Reader story;
  };

  explicit Trace(Readers readers = {}) : readers_(std::move(readers)) {}

  // The arguments are integers and strings.
  template <class... Args>
  void note(std::string_view format, const Args&... args) {
    mix(format.size(), args...);
    if (readers_.all) readers_.all(fmt::format(fmt::runtime(format), args...));
  }

  // A note that helps to explain a failure to someone who does not know the engine.
  template <class... Args>
  void tell(std::string_view format, const Args&... args) {
    note(format, args...);
    if (readers_.story) readers_.story(fmt::format(fmt::runtime(format), args...));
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

  Readers readers_;
  StableHash hash_;
};

}  // namespace weir::kernel
