#pragma once

#include <weir/test_driver.hpp>

#include "cluster/direct_driver.hpp"

namespace weir::testing_support {

inline bool is_direct(const TopologyTestDriver& driver) {
  return dynamic_cast<const cluster::DirectDriver*>(detail::Access::inner(driver).get()) != nullptr;
}

}  // namespace weir::testing_support
