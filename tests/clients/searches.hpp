#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <source_location>

#include "contract/scratch_directory.hpp"
#include "support/share.hpp"
#include "weir/loop_property.hpp"

namespace weir::plain {

template <class Store>
void expect_none_found(PropertyTest<Store> test,
                       std::source_location where = std::source_location::current()) {
  test.runs /= testing_support::share;
  expect_holds(test, where);
}

// Expects the search to fail in that way, in at most 8 steps, and the saved file to do so again.
template <class Store>
std::string expect_found(PropertyTest<Store> test, const std::string& property = "invariant") {
  const contract::ScratchDirectory scratch;
  test.folder = scratch.path();
  const PropertyResult found = search(test);
  EXPECT_EQ(found.failed, property) << found.report;
  if (found.failed.empty()) return {};
  const std::size_t steps =
      nlohmann::json::parse(std::ifstream(found.counterexample)).at("steps").size();
  EXPECT_LE(steps, 8) << found.report;
  std::cout << "found in " << found.runs << " runs, with " << steps << " steps\n";

  const PropertyResult again = search(test);
  EXPECT_EQ(again.counterexample, found.counterexample);
  EXPECT_EQ(again.runs, 0);
  return found.report;
}

}  // namespace weir::plain
