#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <weir/property.hpp>

#include "contract/scratch_directory.hpp"
#include "format/read.hpp"
#include "format/workloads.hpp"
#include "support/topologies.hpp"

namespace weir::testing_support {

using Text = std::string;

inline TopologyFactory built_by(const std::function<void(StreamsBuilder&)>& build) {
  return [build] {
    StreamsBuilder builder;
    build(builder);
    return builder.build();
  };
}

class Properties : public ::testing::Test {
 protected:
  void SetUp() override { TearDown(); }
  void TearDown() override {
    for (const char* name : {"WEIR_SEED", "WEIR_RUNS", "WEIR_TIME_BUDGET", "WEIR_JOBS",
                             "WEIR_COUNTEREXAMPLES", "WEIR_DEBUG"})
      ::unsetenv(name);
  }

  // With nothing saved from before.
  PropertyResult search_afresh() {
    std::filesystem::remove_all(test_.folder);
    return search(test_);
  }
  format::Scenario saved(const PropertyResult& result) const {
    const format::Scenario like = format::scenario_for({.topology = test_.topology});
    return format::read_scenario(result.counterexample, &like);
  }
  std::vector<InputRecord> records_of(const PropertyResult& result) const {
    return format::produced_records(saved(result));
  }

  contract::ScratchDirectory scratch_;
  PropertyTest test_{
      .topology = counts,
      .inputs = {events("in", names(), rc::gen::element<Text>("x", "y", "z", "bad"))},
      .config = exactly_once(),
      .runs = 100,
      .folder = scratch_.path() / "saved"};
};

}  // namespace weir::testing_support
