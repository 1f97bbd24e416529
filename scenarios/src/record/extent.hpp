// Which records go into a recording. Nothing here reads one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admin/deployment.hpp"
#include "admin/log_reader.hpp"
#include "base/usage_error.hpp"
#include "document/times.hpp"
#include "record/recording.hpp"

namespace weir::record {

struct Extent {
  // Global tables are taken whole, whatever the range.
  admin::OffsetRanges globals;
  admin::OffsetRanges inputs;
  // The readable ranges at the moment when the application had committed `committed`.
  admin::OffsetRanges outputs;
  admin::OffsetRanges changelogs;
  admin::Deployment::Committed committed;

  // Some input has records before its range, or had them once.
  bool starts_late = false;
  // The application has read on beyond some input's range.
  bool ends_early = false;
  // The application was idle while all this was fetched, with no record unread in a repartition
  // topic.
  bool at_rest = false;
  std::vector<std::string> notes;
};

// Throws UsageError for a time that is none, or a range that ends before it starts.
void check_range(const Request& request);

Extent find_extent(admin::Connection& connection, const admin::Deployment& deployment,
                   const Request& request);

// Drops from each range what comes before its first record at or after `from`, and from its first
// at or after `to` on.
void narrow_to_times(admin::Connection& connection, admin::OffsetRanges& ranges,
                     std::optional<Timestamp> from, std::optional<Timestamp> to);

}  // namespace weir::record
