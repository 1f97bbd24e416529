#include "weir/protobuf.hpp"

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include "support/bytes.hpp"
#include "support/rig.hpp"
#include "weir/schema_registry.hpp"

namespace weir {
namespace {

using namespace testing_support;
using Instant = google::protobuf::Timestamp;

// The example of Protobuf's guide to its encoding: 150 in field 1.
const Bytes one_fifty = hex("089601");

TEST(Protobuf, IsTheDefaultSerdeOfAMessage) {
  Rig rig([](StreamsBuilder& builder) {
    builder.stream<Text, Instant>("in")
        .group_by_key()
        .reduce([](Instant sum, const Instant& next) {
          sum.set_seconds(sum.seconds() + next.seconds());
          return sum;
        })
        .to_stream()
        .to("out");
  });
  rig.send({{"in", "k", one_fifty}, {"in", "k", one_fifty}});
  EXPECT_EQ(table_in(rig.cluster(), "out").at("k"), hex("08ac02"));
  rig.send("in", "k", hex("08"));
  EXPECT_THAT(rig.error(), testing::HasSubstr("the bytes are not a google.protobuf.Timestamp"));
}

TEST(Protobuf, EqualMapsGiveEqualBytes) {
  google::protobuf::Struct up;
  google::protobuf::Struct down;
  for (int i = 0; i < 50; ++i) {
    (*up.mutable_fields())[std::to_string(i)].set_bool_value(true);
    (*down.mutable_fields())[std::to_string(49 - i)].set_bool_value(true);
  }
  const auto serde = default_serde<google::protobuf::Struct>();
  EXPECT_EQ(serde.serialize(up), serde.serialize(down));
}

TEST(Protobuf, FollowsTheSchemaRegistrysFrame) {
  const Serde<Instant> serde = schema_registry_serde<Instant>(
      protobuf_serde<Instant>(),
      {.id_for_writing = [](const SerdeContext&) { return 9; }, .message_indexes = {{0}}});
  const Bytes framed = hex("000000000900") + one_fifty;
  EXPECT_EQ(serde.deserialize(framed).seconds(), 150);
  EXPECT_EQ(serde.serialize(serde.deserialize(framed)), framed);
}

}  // namespace
}  // namespace weir
