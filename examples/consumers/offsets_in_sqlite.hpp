#pragma once

#include <string>

#include "consumers/loops.hpp"

namespace weir::examples {

// Books each payment in the table `bookings` of that file, and neither loses nor doubles one. Kafka
// only shares the partitions out: the offsets are kept with the data.
void keep_offsets_in_sqlite(plain::Process& process, const std::string& file, const Source& from);

}  // namespace weir::examples
