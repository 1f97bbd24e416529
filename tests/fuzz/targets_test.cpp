// The inputs that libFuzzer starts from, and those with which it has found a bug.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "targets.hpp"

namespace weir::targets {
namespace {

void try_inputs(const std::string& name, void (*target)(BytesView)) {
  int tried = 0;
  for (const auto& file : std::filesystem::directory_iterator("fuzz/targets/inputs/" + name)) {
    std::ifstream in(file.path(), std::ios::binary);
    const Bytes input(std::istreambuf_iterator<char>(in), {});
    EXPECT_NO_THROW(target(input)) << file.path();
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

TEST(FuzzTargets, Scenario) { try_inputs("scenario", scenario); }
TEST(FuzzTargets, Properties) { try_inputs("properties", properties); }
TEST(FuzzTargets, Stored) { try_inputs("stored", stored); }

}  // namespace
}  // namespace weir::targets
