#include "checkers/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkers/checkers.hpp"
#include "checkers/clean_runs.hpp"
#include "checkers/replay.hpp"
#include "kernel/virtual_system.hpp"

namespace weir::checkers {
namespace {

// Without what varies between two cases of one error: offsets, sizes and quoted data.
std::string gist_of(std::string_view message) {
  std::string gist;
  bool quoted = false;
  for (const char c : message) {
    quoted = quoted != (c == '"');
    if (!quoted && (c < '0' || c > '9')) gist += c;
  }
  return gist;
}

}  // namespace

void Judge::check_properties(const topologies::Application& application, const Checks& checks) {
  if (failure()) return;
  if (std::ranges::count(judged_, &application) == 0) judged_.push_back(&application);
  // Checkers call the user's serdes and extractors too.
  kernel::StoppedClock clock(application.world().now());
  kernel::VirtualSystem system(clock, application.world().seed());
  const kernel::SystemScope simulated(&system);
  Findings findings = check_releases(application, print_, checks);
  // After a shutdown the input has not all been processed, so the results say nothing.
  const auto compares = [&](Property property) {
    return !findings.failure() && !shut_down_ && !application.upgraded() &&
           asks_for(checks, property);
  };
  if (compares(Property::matches_clean_run))
    check_matches_clean_run(application, evidence_from(application, print_, checks), findings);
  if (compares(Property::order_independent))
    check_order_independent(application, evidence_from(application, print_, checks), findings);
  const std::string& label = application.journal().label;
  for (const std::string& warning : findings.warnings()) warn(label + warning);
  if (const std::optional<Failure>& found = findings.failure())
    fail({found->property, label + found->kind, label + found->message});
}

void Judge::check_same_trace(std::uint64_t first, std::uint64_t second) {
  if (first == second) return;
  const auto is_random = [this](const topologies::Application* application) {
    return keeps_randomness(evidence_from(*application, print_));
  };
  // Poll loops have no replay that could tell a generator from a counter.
  if (judged_.empty() ? kernel::entropy_was_drawn() : std::ranges::any_of(judged_, is_random)) {
    return warn(
        "deterministic is not checked: a random generator or a random number seems to outlive the "
        "run, in a static variable. Draw from std::random_device each time for runs that repeat");
  }
  fail(
      Property::deterministic, "trace",
      "the same steps and seed gave two different runs. Does a function keep something in a static "
      "variable, start a thread, or read a file?");
}

void Judge::check_none_armed(const topologies::Applications& applications) {
  const std::vector<faults::Fault> armed = applications.armed();
  if (!armed.empty())
    check_none_armed(armed, applications[armed.front().application].journal().label);
}

void Judge::check_none_armed(std::span<const faults::Fault> armed, std::string_view label) {
  if (armed.empty()) return;
  const faults::Fault& fault = armed.front();
  const bool of_instance = fault.type().takes(faults::field::instance);
  std::string reason = fault.type().target == faults::Target::call
                           ? "the instance never made such a call"
                           : "the instance never got to that point with uncommitted work";
  if (!of_instance)
    reason = fault.effect.empty() ? "no effect was called"
                                  : "effect '" + fault.effect + "' was not called";
  fail({"unfired_fault", "",
        fmt::format("{}steps[{}]: the {}{} is still armed, so it tested nothing: {}", label,
                    fault.step, fault.type().name,
                    of_instance ? fmt::format(" of instance {}", fault.instance) : "", reason)});
}

void Judge::note_stop(const std::string& instance, const std::exception& error) {
  note_stop(instance, error.what(), dynamic_cast<const operators::BufferFull*>(&error) != nullptr);
}

void Judge::note_stop(const std::string& instance, std::string_view cause, bool is_buffer_full) {
  if (!is_buffer_full) {
    fail(Property::liveness, gist_of(cause), fmt::format("{} stopped: {}", instance, cause));
  } else if (!std::exchange(shut_down_, true)) {
    warn(fmt::format("an instance shut down: {}", cause));
  }
}

void Judge::expect(std::size_t step, std::string_view subject,
                   const std::optional<std::string>& wrong) {
  if (wrong) fail({"expectation", "", fmt::format("steps[{}], {}: {}", step, subject, *wrong)});
}

std::string name_of(const topologies::Application& application, int instance) {
  return fmt::format("{}instance {}", application.journal().label, instance);
}

}  // namespace weir::checkers
