// Which records go into a recording. Nothing here reads one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "deployment.hpp"
#include "log_reader.hpp"

namespace weir::cli {

struct Extent {
  // Global tables are taken whole, whatever the range.
  OffsetRanges globals;
  OffsetRanges inputs;
  // As far as they can be read, when the application had got as far as `committed`.
  OffsetRanges outputs;
  OffsetRanges changelogs;
  Deployment::Committed committed;

  // Some input has records before its range, or had them once.
  bool starts_late = false;
  // The application has read on beyond some input's range.
  bool ends_early = false;
  // It stood still, with nothing on its way through a repartition topic, while all this was asked.
  bool at_rest = false;
  std::vector<std::string> notes;
};

// Throws UsageError for a time that is none, or a range that ends before it starts.
void check_range(const RecordArguments& arguments);

Extent find_extent(Connection& connection, const Deployment& deployment,
                   const RecordArguments& arguments);

// Drops from each range what comes before its first record at or after `from`, and from its first
// at or after `to` on.
void narrow_to_times(Connection& connection, OffsetRanges& ranges, std::optional<Timestamp> from,
                     std::optional<Timestamp> to);

}  // namespace weir::cli
