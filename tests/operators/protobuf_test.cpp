#include "weir/protobuf.hpp"

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>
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

template <class T>
Serde<T> framed(SchemaLookup<T> lookup = {}) {
  lookup.id_for_writing = [](const SerdeContext&) { return 9; };
  return schema_registry_serde(protobuf_serde<T>(), lookup);
}

// In struct.proto, Struct comes first and Value second. In descriptor.proto, ExtensionRange is the
// first message in the third.
TEST(Protobuf, TakesMessageIndexesFromTheDescriptor) {
  using google::protobuf::DescriptorProto;
  EXPECT_EQ(framed<google::protobuf::Struct>().serialize({}), hex("000000000900"));
  EXPECT_EQ(framed<google::protobuf::Value>().serialize({}), hex("00000000090202"));
  EXPECT_EQ(framed<DescriptorProto::ExtensionRange>().serialize({}), hex("0000000009040400"));
}

TEST(Protobuf, RefusesAnotherMessageOfTheSchema) {
  const Bytes second = hex("00000000090202") + one_fifty;
  for (const auto& serde : {framed<Instant>(), framed<Instant>({.message_indexes = {{0}}})}) {
    EXPECT_THAT([&] { serde.deserialize(second); },
                testing::ThrowsMessage<SerdeError>(testing::HasSubstr("are [1], not [0]")));
    // The long way to write {0}.
    EXPECT_EQ(serde.deserialize(hex("00000000090200") + one_fifty).seconds(), 150);
  }
  const auto moved =
      framed<Instant>({.message_indexes_for = [](std::int32_t) { return std::vector{1}; }});
  EXPECT_EQ(moved.deserialize(second).seconds(), 150);
}

TEST(Protobuf, ReadsAValueThatWasStoredWithNoIndexes) {
  const Bytes stored = hex("0000000009") + one_fifty;
  EXPECT_EQ(framed<Instant>().deserialize(stored).seconds(), 150);
}

TEST(Protobuf, AKeyHasIndexesOnlyIfTheyAreGiven) {
  const Bytes stored = hex("0000000009") + one_fifty;
  const SerdeContext key{.is_key = true};
  EXPECT_EQ(framed<Instant>().serialize(framed<Instant>().deserialize(stored, key), key), stored);
  EXPECT_THROW(framed<Instant>().deserialize(hex("00000000090202") + one_fifty, key), SerdeError);
  EXPECT_EQ(framed<Instant>({.message_indexes = {{0}}}).serialize({}, key), hex("000000000900"));
}

// As a message of the lite runtime, it has no descriptor.
struct Lite {
  Bytes SerializePartialAsString() const { return one_fifty; }
};

TEST(Protobuf, IsNotWrittenForOtherClientsWithoutIndexes) {
  const SerdeContext key{.topic = "orders", .is_key = true};
  const auto refused = testing::ThrowsMessage<SerdeError>(testing::HasSubstr("message_indexes"));
  EXPECT_THAT([&] { framed<Instant>().serialize({}, key); }, refused);
  const Serde<Lite> lite = schema_registry_serde<Lite>(
      {[](const Lite& message, Bytes& out) { out += message.SerializePartialAsString(); },
       [](BytesView) { return Lite(); }},
      {.id_for_writing = [](const SerdeContext&) { return 9; }});
  EXPECT_THAT([&] { lite.serialize({}, {.topic = "orders"}); }, refused);

  EXPECT_EQ(framed<Instant>({.allow_missing_indexes = true}).serialize({}, key), hex("0000000009"));
  EXPECT_EQ(framed<Instant>().serialize({}, {.topic = "app-sums-changelog", .is_key = true}),
            hex("0000000009"));
}

TEST(Protobuf, IsWrittenWithTheIndexesOfItsSchemasId) {
  const auto moved =
      framed<Instant>({.message_indexes_for = [](std::int32_t) { return std::vector{1}; }});
  EXPECT_EQ(moved.serialize({}), hex("00000000090202"));
  EXPECT_EQ(moved.serialize({}, {.topic = "orders", .is_key = true}), hex("00000000090202"));
}

}  // namespace
}  // namespace weir
