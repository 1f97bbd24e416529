#include "faults/fault.hpp"

#include <fmt/format.h>

namespace weir::faults {
namespace {

bool fits(const Fault& fault, State state, bool has_disk) {
  using enum State;
  const auto [from, to] = fault.type().transition;
  // An instance that is down already can still lose its disk.
  if (to == down) return state != down || (fault.disk != DiskFate::kept && has_disk);
  // A start waits for the end of a stop.
  if (from == down) return state == down || state == stopping;
  if (from != running || to == stopping) return state == from;
  return fault.type().target != Target::process || state == running || state == stopping;
}

}  // namespace

std::string in_words(const Fault& fault) {
  constexpr auto points = std::to_array<std::string_view>(
      {"", " just before its commit", " just after its commit", " in mid-restore", " in mid-commit",
       " while it hands a task over"});
  constexpr auto disks = std::to_array<std::string_view>(
      {"", ", and loses its disk", ", and loses its unsynced writes"});
  const FaultType& type = fault.type();
  const bool is_other =
      (type.takes(field::applied) && !fault.applied) || fault.send_error == SendError::too_large;
  // Without a partition, a fault of the brokers is for all, and an operator's is for the first.
  const std::string partition = fault.partition || type.target != Target::cluster
                                    ? std::to_string(fault.partition.value_or(0))
                                    : "*";
  std::string words =
      fmt::format(fmt::runtime(is_other ? type.other_words : type.words),
                  fmt::arg("topic", fault.topic), fmt::arg("partition", partition),
                  fmt::arg("partitions", fault.partitions), fmt::arg("offset", fault.offset),
                  fmt::arg("period", fault.period.count()), fmt::arg("skew", fault.skew.count()));
  if (type.target != Target::process) return words;
  if (fault.period.count() > 0 && fault.period != Duration::max() && !type.transition.ends())
    words += fmt::format(" for {} ms", fault.period.count());
  return fmt::format("{}{}{}", words, points.at(static_cast<std::size_t>(fault.at)),
                     disks.at(static_cast<std::size_t>(fault.disk)));
}

std::string_view in_words(State state) {
  constexpr auto words = std::to_array<std::string_view>(
      {"not running", "running", "paused", "stopping", "disconnected"});
  return words.at(static_cast<std::size_t>(state));
}

std::string objection_to(const Fault& fault, State state, bool has_disk) {
  if (fault.waits() || fits(fault, state, has_disk)) return {};
  return fmt::format("instance {} cannot {}: it is {}", fault.instance, fault.type().name,
                     in_words(state));
}

}  // namespace weir::faults
