#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "format/registry.hpp"
#include "weir/streams.hpp"

namespace weir {
namespace {

Topology empty_topology() { return StreamsBuilder().build(); }

const Registration first({.name = "twin", .topology = empty_topology});
const Registration second({.name = "twin", .topology = empty_topology});

TEST(Registry, ReportsMistakesWhenAskedAndNotBeforeMain) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([] { format::find_topology("twin"); },
              ThrowsMessage<Error>(HasSubstr("two topologies are registered as 'twin'")));

  const Registration nameless({.topology = empty_topology});
  EXPECT_THAT([] { format::registered_topologies(); },
              ThrowsMessage<Error>(HasSubstr("with no name")));
}

}  // namespace
}  // namespace weir
