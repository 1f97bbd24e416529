#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "topologies/applications.hpp"

namespace weir::checkers {

// Gives the verdict on one run, whoever drives it: a test driver, a scenario in the simulator, the
// search, or a scenario on real brokers. No check is made after the first failure.
class Judge : public Findings {
 public:
  explicit Judge(Printer print = {}) : print_(std::move(print)) {}

  // For an application at rest: all properties that need no further run of its world.
  void check_properties(const topologies::Application& application, const Checks& checks);
  // Goes on with the application's world, so it comes last.
  void check_result_deadline(topologies::Application& application, const Checks& checks);
  // Takes the trace hashes of two runs of the same steps. The judged applications must still exist.
  void check_same_trace(std::uint64_t first, std::uint64_t second);
  // A fault that is still armed has tested nothing.
  void check_none_armed(const topologies::Applications& applications);
  void check_none_armed(std::span<const faults::Fault> armed, std::string_view label = {});
  // For an instance that no fault has stopped. The same error would stop each next owner of its
  // task.
  void note_stop(const std::string& instance, const std::exception& error);
  void note_stop(const std::string& instance, std::string_view cause, bool is_buffer_full);
  // Takes what an expectation has found wrong with `subject`, if anything.
  void expect(std::size_t step, std::string_view subject, const std::optional<std::string>& wrong);

  // A full suppress buffer has stopped an instance, as it was told to, and would stop any other.
  bool shut_down() const { return shut_down_; }

 private:
  Printer print_;
  bool shut_down_ = false;
  // Those whose properties have been checked.
  std::vector<const topologies::Application*> judged_;
};

constexpr std::string_view nobody_ran_to_the_end =
    "no instance runs at the end, so the input may not all have been read";

// "instance 2", with its application's id if there are several.
std::string name_of(const topologies::Application& application, int instance);

}  // namespace weir::checkers
