#pragma once

#include <string_view>

#include "bench/tool/datasets.hpp"
#include "bench/tool/digest.hpp"

namespace weir::bench {

// An empty digest of the kind that suits the workload.
Digest digest_for(std::string_view workload);

// What the workload must write, worked out from the generators with neither library.
Digest expected_results(std::string_view workload, Size size);

}  // namespace weir::bench
