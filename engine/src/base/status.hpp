#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace weir::inline base {

enum class Outcome : std::uint8_t {
  ok,
  // Not finished, or no answer: it may or may not have happened. Repeat the same call.
  retry,
  // The work since the last commit is lost. Call abort(); the producer is then usable again.
  abortable,
  // The producer is fenced, and its last transaction may have committed or aborted. Make a new one.
  fenced,
  // No repeat can help (authorization, an oversized record, a bad setting). Stop and say why.
  refused,
};

inline std::string_view to_string(Outcome outcome) {
  constexpr auto names =
      std::to_array<std::string_view>({"ok", "retry", "abortable", "fenced", "refused"});
  return names.at(static_cast<std::size_t>(outcome));
}

struct [[nodiscard]] Status {
  Outcome outcome = Outcome::ok;
  // Empty when ok; otherwise the cause, in words for an operator.
  std::string message;
  // With `refused`: a broker found a batch too large, or a timestamp out of bounds.
  bool over_topic_limit = false;

  bool ok() const { return outcome == Outcome::ok; }

  static Status retry(std::string why) { return {Outcome::retry, std::move(why)}; }
  static Status abortable(std::string why) { return {Outcome::abortable, std::move(why)}; }
  static Status fenced(std::string why) { return {Outcome::fenced, std::move(why)}; }
  static Status refused(std::string why) { return {Outcome::refused, std::move(why)}; }
};

// `value` has a meaning only when `status` is ok.
template <class T>
struct [[nodiscard]] Result {
  Status status;
  T value{};

  bool ok() const { return status.ok(); }
};

}  // namespace weir::inline base
