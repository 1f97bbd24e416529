#pragma once

#include <memory>
#include <string>

#include "ports/log.hpp"

namespace weir::brokers {

// `log`, with `prefix` before the name of each topic, group and transactional id, so the engine,
// serdes and functions see only the scenario's own names. Topics that it creates keep every record,
// whatever its timestamp. `log` must outlive the result.
std::unique_ptr<Log> make_renamed_log(Log& log, std::string prefix);

}  // namespace weir::brokers
