#pragma once

#include <cstdint>

namespace weir::testing_support {

// Under the sanitizers a run or a fork takes thirty times as long, so long searches do one run in
// so many. The release build does them all.
#ifdef __SANITIZE_ADDRESS__
inline constexpr std::int64_t share = 8;
#else
inline constexpr std::int64_t share = 1;
#endif

}  // namespace weir::testing_support
