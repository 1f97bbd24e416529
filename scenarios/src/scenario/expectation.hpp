// Each check returns nothing if the expectation holds, and otherwise a few lines that say why not.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "ports/record.hpp"
#include "scenario/scenario.hpp"

namespace weir {

struct SeenRecord {
  RecordView record;
  std::int32_t partition = 0;
};

// `seen` is what became visible since the topic's last expectation, in the order written.
std::optional<std::string> check_records(const step::ExpectRecords& expect,
                                         std::span<const SeenRecord> seen,
                                         const RecordFormat& format);

// `seen` is the whole topic, in the order written.
std::optional<std::string> check_table(const step::ExpectTable& expect,
                                       std::span<const SeenRecord> seen,
                                       const RecordFormat& format);

// `seen` is the store's content, with keys in the format of its StoreSpec::key.
std::optional<std::string> check_entries(const step::ExpectStore& expect,
                                         std::span<const SeenRecord> seen,
                                         const RecordFormat& format);

}  // namespace weir
