#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <string>

namespace weir {

struct PropertyResult {
  // A built-in property's name, "invariant", "crash" or "hang". Empty if all held.
  std::string failed;
  // The path of the scenario that shows it.
  std::string counterexample;
  // Of the search; none if a saved scenario failed.
  std::int64_t runs = 0;
  std::string report;
  // The path of the HTML page that shows the counterexample's run.
  std::string page;
};

namespace detail {
// Prints the report of a search that found nothing, or else fails the running test with it.
void expect_none_found(const std::function<PropertyResult()>& search,
                       const std::source_location& where);
}  // namespace detail

}  // namespace weir
