#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest/assertions.hpp"
#include "loops/loop_scenario.hpp"
#include "loops/loop_site.hpp"
#include "weir/loop_property.hpp"

namespace weir {

// A run that computes for longer has hung.
constexpr std::chrono::seconds loop_patience{30};

// Plain numbers, so that child processes can add to them in shared memory.
struct LoopCoverage {
  std::int64_t runs = 0;
  std::int64_t records = 0;
  // Polls that gave messages.
  std::int64_t batches = 0;
  std::int64_t errors = 0;
  std::array<std::int64_t, loops::loop_fault_names.size()> faults{};

  LoopCoverage& operator+=(const LoopCoverage& other);
};

struct LoopTrial {
  std::optional<run::Failure> failure;
  std::vector<std::string> story;
};

// Runs and judges scenarios of one test.
class LoopJudge {
 public:
  explicit LoopJudge(const plain::detail::LoopTest& test) : test_(test) {}

  // First, in a child process.
  void prepare() { assertions_.intercept(); }
  // In this process. `twice` also checks that a second run goes the same way.
  std::optional<run::Failure> play(const LoopScenario& scenario, bool twice, LoopCoverage& coverage,
                                   kernel::Trace::Reader story = {});
  // In a process of its own. No failure if Ctrl-C cut it short.
  LoopTrial try_alone(const LoopScenario& scenario, bool twice, bool with_story = false);

 private:
  std::optional<run::Failure> play_once(const LoopScenario& scenario, LoopCoverage& coverage,
                                        kernel::Trace::Reader story, std::uint64_t& hash);

  const plain::detail::LoopTest& test_;
  gtest::Assertions assertions_;
};

}  // namespace weir
