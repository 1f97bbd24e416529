#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/hash.hpp"
#include "kernel/system.hpp"
#include "weir/format.hpp"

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
    // Puts a key into words for the story, which without it names none.
    std::function<std::string(std::optional<BytesView>, const Format&)> print;
  };

  explicit Trace(Readers readers = {}) : readers_(std::move(readers)) {}

  // The arguments are integers and strings.
  template <class... Args>
  void note(std::string_view format, const Args&... args) {
    write(false, {}, format, args...);
  }

  // A note that helps to explain a failure to someone who does not know the engine.
  template <class... Args>
  void tell(std::string_view format, const Args&... args) {
    write(true, {}, format, args...);
  }

  // Readers get `label` before the line. It is not hashed.
  template <class... Args>
  void write(bool for_story, std::string_view label, std::string_view format, const Args&... args) {
    mix(format.size(), args...);
    if (!readers_.all && !(for_story && readers_.story)) return;
    const SystemScope harness(nullptr);
    const std::string line = std::string(label) + fmt::format(fmt::runtime(format), args...);
    if (readers_.all) readers_.all(line);
    if (for_story && readers_.story) readers_.story(line);
  }

  // A line for the story alone. It is not hashed, so it may depend on there being a reader.
  template <class... Args>
  void explain(std::string_view label, std::string_view format, const Args&... args) const {
    if (!readers_.story) return;
    const SystemScope harness(nullptr);
    readers_.story(std::string(label) + fmt::format(fmt::runtime(format), args...));
  }

  // For what would be no use to a reader.
  template <class... Args>
  void mix(const Args&... args) {
    (add(args), ...);
  }

  const Readers& readers() const { return readers_; }
  std::uint64_t hash() const { return hash_.value(); }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      add_text(value);
    } else {
      hash_.add(static_cast<std::uint64_t>(value));
    }
  }

  void add_text(std::string_view text);

  Readers readers_;
  StableHash hash_;
};

// For the lines of one application, which say whose they are when there are several.
struct LabelledTrace {
  template <class... Args>
  void note(std::string_view format, const Args&... args) const {
    trace.write(false, label, format, args...);
  }
  template <class... Args>
  void tell(std::string_view format, const Args&... args) const {
    trace.write(true, label, format, args...);
  }
  template <class... Args>
  void explain(std::string_view format, const Args&... args) const {
    trace.explain(label, format, args...);
  }

  Trace& trace;
  const std::string& label;
};

}  // namespace weir::kernel
