// Bytes that Kafka Streams also reads or writes, and Weir's own stored formats. The expected bytes
// are written out by hand: they must never change.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "coordination/upgrade/manifest.hpp"
#include "operators/repartition_records.hpp"
#include "restore/checkpoint.hpp"
#include "restore/offsets_copy.hpp"
#include "shared/control_messages.hpp"
#include "state/committed_values.hpp"
#include "support/bytes.hpp"
#include "support/errors.hpp"
#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

TEST(Serdes, WriteJavasBytes) {
  EXPECT_EQ(default_serde<std::int64_t>().serialize(-2), hex("ffffffff fffffffe"));
  EXPECT_EQ(default_serde<std::int32_t>().serialize(258), hex("00000102"));
  EXPECT_EQ(default_serde<std::int16_t>().deserialize(hex("fffe")), -2);
  EXPECT_EQ(default_serde<double>().serialize(-1.5), hex("bff80000 00000000"));
  EXPECT_EQ(default_serde<double>().serialize(-std::nan("7")), hex("7ff80000 00000000"));
  EXPECT_EQ(default_serde<std::vector<std::byte>>().serialize({std::byte{0}, std::byte{255}}),
            hex("00ff"));
  EXPECT_THAT(default_serde<std::vector<std::byte>>().deserialize(""), IsEmpty());
  EXPECT_EQ(windowed_serde(default_serde<std::string>(), 10ms).serialize({"k", {20, 30}}),
            "k" + hex("00000000 00000014"));
}

TEST(Serdes, RefuseANumberOfTheWrongLength) {
  EXPECT_THROW(default_serde<std::int64_t>().deserialize(hex("00000001")), SerdeError);
  EXPECT_THROW(windowed_serde(default_serde<std::string>(), 10ms).deserialize("short"), SerdeError);
}

TEST(Partitioner, IsJavasMurmur2) {
  // The hashes are those of Kafka's Utils.murmur2.
  const std::map<BytesView, std::int32_t> hashes = {
      {"21", -973932308}, {"foobar", -790332482}, {"abc", 479470107}};
  for (const auto& [key, hash] : hashes) {
    for (const std::int32_t partitions : {3, 1000, std::numeric_limits<std::int32_t>::max()}) {
      EXPECT_EQ(partition_for(key, partitions), (hash & 0x7fffffff) % partitions) << key;
    }
  }
}

TEST(OffsetMetadata, HasJavasLayout) {
  EXPECT_EQ(state::OffsetMetadata{.partition_time = 1000}.encode(), "AgAAAAAAAAPo");
  // 02, the time, one entry, "s", 7.
  const state::OffsetMetadata with_map{1000, {{"s", 7}}};
  EXPECT_EQ(with_map.encode(), "AgAAAAAAAAPoAAAAAQAAAAFzAAAAAAAAAAc=");
  EXPECT_EQ(state::OffsetMetadata::decode(with_map.encode()), with_map);
  EXPECT_EQ(state::OffsetMetadata::decode("AQAAAAAAAAPo"),
            state::OffsetMetadata{.partition_time = 1000});
  for (const char* foreign : {"", "not base64!", "AgAA", "CQAAAAAAAAPo", "AgAAAAAAAAPof////w=="}) {
    EXPECT_EQ(state::OffsetMetadata::decode(foreign), std::nullopt) << foreign;
  }
}

TEST(CommittedValues, KeepTheirStoredNames) {
  state::CommittedValues values;
  values.clock("foobar") = 5;
  // The low six bytes of the published FNV-1a hash of "foobar", 85944171f73967e8.
  EXPECT_THAT(values.save(), ElementsAre(Pair("weir", 1), Pair("~QXH3OWfo", 5)));
}

TEST(CommittedValues, ClocksStartAtThePartitionsTimeAfterKafkaStreams) {
  state::CommittedValues values;
  const Timestamp& clock = values.clock("time");
  const std::int64_t& other = values.value("other");
  values.load(std::vector<state::OffsetMetadata>{{40}, {70, {{"store", 3}}}});
  EXPECT_EQ(clock, 70);
  EXPECT_EQ(other, -1);
}

TEST(CommittedValues, AFullSetFitsTheBrokersLimit) {
  state::CommittedValues values;
  for (std::size_t i = 0; i < state::CommittedValues::capacity; ++i)
    values.value(std::to_string(i)) = 1;
  EXPECT_LE((state::OffsetMetadata{1, values.save()}.encode().size()), 4096U);
}

TEST(StoredFormats, ANewerOneIsRefusedByName) {
  EXPECT_THAT(
      message_of<Error>([] {
        state::CommittedValues().load(std::vector<state::OffsetMetadata>{{1, {{"weir", 3}}}});
      }),
      HasSubstr("format 3"));
  EXPECT_THAT(message_of<Error>([] { shared::decode_plan(R"({"format": 2})"); }),
              HasSubstr("format 2"));
  const Record marker{.headers = {{"weir.advance", hex("02")}}};
  EXPECT_THAT(message_of<Error>([&] { operators::TimeMarker::from(marker.view()); }),
              HasSubstr("format 2"));
}

TEST(StoredFormats, ControlMessagesOfFormatOneAreRead) {
  EXPECT_EQ(
      shared::decode_plan(R"({"format":1,"version":4,"grants":[{"tenure":{"task":"1_2","epoch":3},
                            "worker":"w","transactional":true,"revoked":false}]})"),
      (shared::Plan{4, {{{{1, 2}, 3}, "w", true, false}}}));
  EXPECT_EQ(shared::decode_report(
                R"({"format":1,"stored":["0_1"],"workers":[{"name":"w","transactional":false,
                              "granted":[{"task":"0_1","epoch":2}],"released":[]}]})"),
            (shared::Report{{{"w", false, {{{0, 1}, 2}}, {}}}, {{0, 1}}}));
  EXPECT_EQ(
      shared::decode_plan(R"({"format":1,"version":4,"grants":[{"tenure":{"task":"1_2","epoch":3},
      "worker":"a-0-1","transactional":true,"revoked":false,"successor":"b-0-1"}],
      "standbys":[{"task":"1_2","instance":"b"}],"instances":{"a":{"disk":"d","endpoint":"h:1"}},
      "reservations":[{"task":"0_0","disk":"e","until":9}]})"),
      (shared::Plan{4,
                    {{{{1, 2}, 3}, "a-0-1", true, false, "b-0-1"}},
                    {},
                    {{{1, 2}, "b"}},
                    {{"a", {"d", "h:1"}}},
                    {{{0, 0}, "e", 9}}}));
  EXPECT_EQ(
      shared::decode_report(R"({"format":1,"stored":[],"workers":[],"caught_up":["0_1"],
      "unavailable":["0_2"],"whereabouts":{"disk":"d","endpoint":""}})"),
      (shared::Report{.location = {"d", ""}, .caught_up = {{0, 1}}, .unavailable = {{0, 2}}}));
  EXPECT_EQ(shared::decode_advance(
                R"({"format":1,"time":9,"inputs":{"t":{"cluster_id":"x","ends":[5,0]}}})"),
            (shared::Advance{9, {{"t", {"x", {5, 0}}}}}));
  EXPECT_THAT((operators::TimeMarker{2, 9}.to_record().headers),
              ElementsAre(Header{"weir.advance", hex("01 00000002 0000000000000009")}));
  EXPECT_THAT(
      (operators::TimeMarker{.writer = 2, .watermark = operators::Watermark{9, 8, 7}}
           .to_record()
           .headers),
      ElementsAre(Header{"weir.advance", hex("01 00000002 ffffffffffffffff 0000000000000009 "
                                             "0000000000000008 0000000000000007")}));
  // FNV-1a's published hash of "a" is af63dc4c8601ec8c.
  EXPECT_EQ(operators::WriterHeader("a").of(2), (Header{"weir.writer", hex("8601ec8c 00000002")}));
  for (const char* foreign :
       {"", "[]", R"({"format":1})", R"({"format":1,"workers":[],"stored":["x"]})"}) {
    EXPECT_THROW(shared::decode_report(foreign), SerdeError) << foreign;
  }
}

TEST(StoredFormats, ControlMessagesAreReadAsTheyWereWritten) {
  const std::string odd = "\"{[\\\n\xc3\xa9[";
  const shared::TaskEpoch task_epoch{{1, 2}, 3};
  const shared::Plan plan{4,
                          {{task_epoch, "a", true, false, odd}, {task_epoch, "b", false, true}},
                          {{odd, "c"}, {"d", "e"}},
                          {{{0, 1}, "f"}},
                          {{"g", {"h", "i"}}},
                          {{{0, 2}, "j", -5}}};
  const shared::Report report{
      {{"a", true, {task_epoch, task_epoch}, {}}, {"b", false, {}, {task_epoch}}},
      {{0, 1}},
      {odd, "c", "d"},
      {"e", "f"},
      {{0, 2}},
      {{0, 3}, {0, 4}}};
  const shared::Advance advance{9, {{"s", {"x", {}}}, {"t", {"y", {5, 0}}}}, true};
  for (const shared::Plan& each : {plan, shared::Plan()})
    EXPECT_EQ(shared::decode_plan(encode(each)), each);
  for (const shared::Report& each : {report, shared::Report()})
    EXPECT_EQ(shared::decode_report(encode(each)), each);
  for (const shared::Advance& each : {advance, shared::Advance()})
    EXPECT_EQ(shared::decode_advance(encode(each)), each);
}

TEST(StoredFormats, ACopyOfAnOffsetHasFormatOne) {
  const Record copy = restore::OffsetsCopy::record_of({{"in", 2}, 258, "text"});
  EXPECT_EQ(copy.key, hex("00000002") + "in" + hex("00000002"));
  EXPECT_EQ(copy.value, hex("01 00000000 00000102") + "text");
}

TEST(StoredFormats, AManifestOfFormatOneIsRead) {
  const coordination::Manifest manifest = coordination::decode_manifest(R"({"format": 1,
      "subtopologies": [{"global": false, "inputs": ["in"], "stores": ["s"], "tasks": 2}],
      "stores": {"s": {"kind": "window", "subtopology": 0, "logged": true, "origins": ["in"],
                       "key": {"encoding": "string", "window_sizes": [10]},
                       "window": {"type": "tumbling", "size": 10, "grace": 5, "retention": 15}}},
      "inputs": {"in": {"partitions": 2}}, "topic_ids": {"app-s-changelog": "id"},
      "generations": {"s": {"number": 1, "starts": [4, 0]}}, "first_partitions": {"in": 1}})");
  const coordination::Footprint::Store& store = manifest.footprint.stores.at("s");
  EXPECT_EQ(store.key.encoding, "string");
  EXPECT_THAT(store.window, Optional(Field(&coordination::Footprint::Window::grace, 5)));
  EXPECT_EQ(manifest.footprint.home_of(store).tasks, 2);
  EXPECT_THAT(manifest.topic_ids, ElementsAre(Pair("app-s-changelog", "id")));
  EXPECT_THAT(manifest.generations.at("s"), FieldsAre(1, ElementsAre(4, 0)));
  EXPECT_EQ(manifest.first_partitions.at("in"), 1);
  EXPECT_EQ(encode(coordination::decode_manifest(encode(manifest))), encode(manifest));
  EXPECT_THAT(message_of<Error>([] { coordination::decode_manifest(R"({"format": 2})"); }),
              HasSubstr("format 2"));
}

TEST(Changelogs, HaveKafkaStreamsNamesAndBytes) {
  LoneApplication cluster(
      {.topology = final_counts, .config = {{"statestore.cache.max.bytes", "0"}}});
  cluster.start(0);
  for (const auto& [key, time] : {std::pair{"k", 3}, {"k", 2}, {"z", 15}}) {
    cluster.produce({"in", key, "v", time, 0, {{"h", "x"}}});
    cluster.settle();
  }

  const std::string window = "k" + hex("0000000000000000");
  const std::string one = hex("0000000000000001");
  const std::string two = hex("0000000000000002");
  EXPECT_THAT(records_in(cluster, "app-windows-changelog"),
              ElementsAre(Record{window + hex("00000000"), one, 3},
                          Record{window + hex("00000000"), two, 3}, _));

  // Timestamp, offset, topic, partition and headers; prior, old and new value; buffer time.
  const std::string held = hex("0000000000000003 0000000000000001 00000002") + "in" +
                           hex("00000000 00000001 00000001") + "h" + hex("00000001") + "x" +
                           hex("00000008 0000000000000000 00000008") + one + hex("00000008") + two +
                           hex("000000000000000a");
  EXPECT_THAT(
      records_in(cluster, "app-final-store-changelog"),
      ElementsAre(_, Record{window, held, 0, {{"v", "\3"}}}, _, Record{window, std::nullopt, 0}));
  EXPECT_THAT(records_in(cluster, "out"), ElementsAre(Record{window, two, 3, {{"h", "x"}}}));
}

TEST(LocalState, AGlobalStoresCheckpointHasFormatOne) {
  const Bytes bytes =
      hex("00000001 00000002 6964 0000000000000005 0000000000000007 0000000000000100");
  EXPECT_EQ((restore::GlobalCheckpoint{"id", 5, {7, 256}}.encode()), bytes);
  EXPECT_THAT(restore::GlobalCheckpoint::decode(bytes, "rates"),
              FieldsAre("id", 5, ElementsAre(7, 256)));
  EXPECT_THAT(
      message_of<Error>([] { restore::GlobalCheckpoint::decode(hex("00000002"), "rates"); }),
      HasSubstr("store 'rates' has format 2"));
}

TEST(LocalState, HasFormatOne) {
  // The cluster's disk, seen from outside.
  struct SharedDisk : disk::Disk {
    explicit SharedDisk(disk::Disk& real) : disk(real) {}
    std::unique_ptr<Storage> mount() override { return disk.mount(); }
    void suffer(DiskFate /*fate*/, Random& /*random*/) override {}
    disk::Disk& disk;
  };
  const auto disk = disk::make_memory_disk();
  LoneApplication cluster(
      {.topology = final_counts, .disks = [&] { return std::make_unique<SharedDisk>(*disk); }});
  cluster.start(0);
  cluster.produce({"in", "old", "v", 1});
  cluster.produce({"in", hex("6100"), "v", 31});
  cluster.settle();
  cluster.stop(0);
  cluster.settle();

  {
    const auto storage = disk->mount();
    const auto database = storage->open("0_0");
    std::vector<std::pair<Bytes, Bytes>> rows;
    for (const auto cursor = database->scan("windows", "x"); cursor->next();) {
      rows.emplace_back(cursor->key(), cursor->value());
    }
    // Segment 30 / 7, the escaped key, the start; then timestamp and count. The old window is gone.
    EXPECT_THAT(
        rows, ElementsAre(Pair("windows" + hex("00 0000000000000004 6100ff 0001 000000000000001e"),
                               hex("000000000000001f 0000000000000001"))));
    Bytes checkpoint;
    ASSERT_TRUE(database->get(hex("00") + "windows", checkpoint));
    EXPECT_THAT(checkpoint, StartsWith(hex("00000001 0000000a") + "windows/15"));
    EXPECT_THAT(checkpoint, EndsWith(hex("0000000000000002 0000000000000000 01")));
    database->write({{Mutation::Kind::put, hex("00") + "windows", hex("00000002")}});
  }
  cluster.start(0);
  cluster.settle();
  EXPECT_THAT(error_of(cluster, 0), HasSubstr("store 'windows' has format 2"));
}

}  // namespace
}  // namespace weir
