// Each check returns nothing if the expectation holds, and otherwise a few lines that say why not.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "cluster/seen_record.hpp"
#include "expect/steps.hpp"
#include "records/topic.hpp"

namespace weir::expect {

// `seen` is what became visible since the topic's last expectation, in the order written.
std::optional<std::string> check_records(const step::ExpectRecords& expect,
                                         std::span<const cluster::SeenRecord> seen,
                                         const records::RecordFormat& format);

// `seen` is the whole topic, in the order written.
std::optional<std::string> check_table(const step::ExpectTable& expect,
                                       std::span<const cluster::SeenRecord> seen,
                                       const records::RecordFormat& format);

// `seen` is the store's content, with keys in the format of its StoreSpec::key.
std::optional<std::string> check_entries(const step::ExpectStore& expect,
                                         std::span<const cluster::SeenRecord> seen,
                                         const records::RecordFormat& format);

std::optional<std::string> check_dropped(const step::ExpectDropped& expect, std::int64_t dropped);

}  // namespace weir::expect
