#pragma once

#include <span>
#include <string>

#include "report/page.hpp"

namespace weir::report {

struct TestCase {
  Heading heading;
  double seconds = 0;
};

std::string junit_xml(const std::string& suite, std::span<const TestCase> cases);

}  // namespace weir::report
