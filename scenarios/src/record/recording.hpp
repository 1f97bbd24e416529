#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/usage_error.hpp"
#include "format/scenario.hpp"

namespace weir::record {

// What to record, as the flags of `weir record` have it.
struct Request {
  std::string out;
  std::optional<std::int64_t> from_offset;
  std::optional<std::int64_t> to_offset;
  std::optional<std::string> from_time;
  std::optional<std::string> to_time;
  bool from_committed = false;
  std::int64_t max_bytes = std::int64_t{256} << 20;
  std::int64_t max_records = std::numeric_limits<std::int64_t>::max();
  bool outputs = false;
  bool state = false;
  bool pace = false;
  std::vector<std::string> masks;
};

// Writes the scenario and its side files, and prints what they hold. It changes nothing on the
// cluster.
void make_recording(const format::Scenario& application, const Request& request);

}  // namespace weir::record
