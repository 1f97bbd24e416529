// Writing and reading outside transactions.
#include "contract/log_fixture.hpp"

namespace weir::contract {
namespace {

using testing::AllOf;
using testing::ElementsAre;

class RecordContract : public LogFixture {
 protected:
  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) {
    return consumer_->open(partition, from);
  }

 private:
  std::unique_ptr<Consumer> consumer_ = log().make_consumer(name("reader"));
};

std::vector<std::string> numbered(const std::string& prefix, int count) {
  std::vector<std::string> values(count);
  for (int i = 0; i < count; ++i) values[i] = prefix + std::to_string(i);
  return values;
}

TEST_F(RecordContract, EachPartitionGetsItsRecordsInOrderAndOnce) {
  const TopicPartition first = new_topic(2);
  const TopicPartition second{first.topic, 1};
  const auto lefts = numbered("left", 2'000);
  const auto rights = numbered("right", 2'000);
  const auto producer = plain_producer();
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    send(*producer, first, {lefts[i]});
    send(*producer, second, {rights[i]});
  }
  flush(*producer);

  EXPECT_EQ(read_all(first).values(), lefts);
  EXPECT_EQ(read_all(second).values(), rights);
}

TEST_F(RecordContract, NullEmptyAndBinaryBytesStayDistinct) {
  const TopicPartition partition = new_topic();
  const Bytes binary("\0\xff\0", 3);
  const std::vector<Record> records{{std::nullopt, "", some_time},
                                    {"", std::nullopt, some_time},
                                    {std::nullopt, std::nullopt, some_time},
                                    {binary, binary, some_time}};
  append(partition, records);

  EXPECT_EQ(read_all(partition).records, records);
}

TEST_F(RecordContract, AnEmptyViewThatPointsNowhereIsNotNull) {
  const TopicPartition partition = new_topic();
  const auto producer = plain_producer();
  const RecordView record{.key = BytesView(), .value = BytesView(), .timestamp = some_time};
  must([&] { return producer->send(producer->topic(partition.topic), 0, record); });
  flush(*producer);

  EXPECT_THAT(read_all(partition).records, ElementsAre(Record{"", "", some_time}));
}

TEST_F(RecordContract, HeadersKeepTheirOrderRepeatsAndNulls) {
  const TopicPartition partition = new_topic();
  const Headers headers{{"b", "1"}, {"a", std::nullopt}, {"b", ""}, {"", Bytes("\0x", 2)}};
  const std::vector<Record> records{{"k", "with", some_time, headers}, {"k", "without", some_time}};
  append(partition, records);

  EXPECT_EQ(read_all(partition).records, records);
}

// The lengths of the keys and values take from one to three bytes.
TEST_F(RecordContract, HeadersAreFoundBehindKeysAndValuesOfAnySize) {
  const TopicPartition partition = new_topic();
  std::vector<Record> records;
  for (const std::optional<Bytes>& key : {std::optional<Bytes>(), {""}, {"k"}}) {
    for (const std::size_t size : {0, 1, 63, 64, 8191, 8192}) {
      records.push_back({key, Bytes(size, '\0'), some_time});
      records.push_back({key, Bytes(size, '\0'), some_time, {{"", std::nullopt}}});
    }
  }
  append(partition, records);

  EXPECT_EQ(read_all(partition).records, records);
}

TEST_F(RecordContract, TimestampZeroIsKept) {
  const TopicPartition partition = new_topic();
  const std::vector<Record> records{
      {"k", "zero", 0}, {"k", "one", 1}, {"k", "zero with a header", 0, {{"h", "v"}}}};
  append(partition, records);

  EXPECT_EQ(read_all(partition).records, records);
}

TEST_F(RecordContract, ANegativeTimestampIsRefused) {
  const TopicPartition partition = new_topic();
  const auto producer = plain_producer();

  EXPECT_THAT(try_send(*producer, partition, record_of("v", "k", -1)), Is(Outcome::refused));
}

TEST_F(RecordContract, AcknowledgedEndFollowsThisProducersLastRecord) {
  const TopicPartition partition = new_topic(2);
  const auto producer = plain_producer();
  const TopicHandle topic = producer->topic(partition.topic);
  EXPECT_EQ(producer->acknowledged_end(topic, 0), std::nullopt);

  append(partition, {record_of("before")});
  send(*producer, partition, {"a", "b"});
  flush(*producer);
  append(partition, {record_of("after")});

  EXPECT_EQ(producer->acknowledged_end(topic, 0), 3);
  EXPECT_EQ(producer->acknowledged_end(topic, 1), std::nullopt);
}

TEST_F(RecordContract, APlainProducerCommitsByFlushingAndGoesOnAfterAnAbort) {
  const TopicPartition partition = new_topic();
  const auto producer = plain_producer();
  send(*producer, partition, {"first"});
  commit(*producer);
  EXPECT_EQ(range_of(partition).end, 1);

  send(*producer, partition, {"maybe"});
  abort(*producer);
  send(*producer, partition, {"last"});
  flush(*producer);

  std::vector<std::string> values = read_all(partition).values();
  std::erase(values, "maybe");
  EXPECT_THAT(values, ElementsAre("first", "last"));
}

TEST_F(RecordContract, SendingToAMissingTopicIsRefusedAndDoesNotCreateIt) {
  const TopicPartition missing{name("missing"), 0};
  const auto producer = plain_producer();
  Status status = try_send(*producer, missing, record_of("v"));
  if (status.ok()) status = try_flush(*producer);

  EXPECT_THAT(status, AllOf(Is(Outcome::refused), Says(missing.topic)));
  EXPECT_FALSE(topic_exists(missing.topic));
}

TEST_F(RecordContract, SendingToAMissingPartitionIsRefused) {
  const std::string topic = new_topic().topic;
  for (const std::int32_t partition : {1, -1}) {
    const auto producer = plain_producer();
    Status status = try_send(*producer, {topic, partition}, record_of("v"));
    if (status.ok()) status = try_flush(*producer);
    EXPECT_THAT(status, AllOf(Is(Outcome::refused), Says(topic))) << partition;
  }
}

TEST_F(RecordContract, AReaderStartsWhereItWasOpened) {
  const TopicPartition partition = new_topic();
  append(partition, {record_of("a"), record_of("b"), record_of("c")});
  const auto reader = open(partition, 1);
  EXPECT_EQ(reader->position(), 1);

  const Reading reading = read_to(*reader, 3);
  EXPECT_THAT(reading.values(), ElementsAre("b", "c"));
  EXPECT_THAT(reading.offsets, ElementsAre(1, 2));
}

TEST_F(RecordContract, AReaderStaysCaughtUpUntilMoreArrives) {
  const TopicPartition partition = new_topic();
  const auto reader = open(partition, 0);
  await_state(*reader, ReadState::caught_up);
  EXPECT_EQ(reader->next(), ReadState::caught_up);
  EXPECT_EQ(reader->position(), 0);

  append(partition, {record_of("late")});
  EXPECT_THAT(read_to(*reader, 1).values(), ElementsAre("late"));
  await_state(*reader, ReadState::caught_up);
  EXPECT_EQ(reader->position(), 1);
}

TEST_F(RecordContract, AReopenedPartitionShowsNothingOfItsFormerReader) {
  const TopicPartition partition = new_topic();
  const auto values = numbered("v", 100);
  const auto producer = plain_producer();
  send(*producer, partition, values);
  flush(*producer);

  // Each reader is dropped with the rest of the log prefetched.
  for (const Offset from : {0, 50, 10, 98, 0}) {
    const Reading reading = read_to(*open(partition, from), from + 2);
    EXPECT_THAT(reading.values(), ElementsAre(values[from], values[from + 1]));
  }
  // Every reader learns that it is at the end, not only the first to get there.
  await_state(*open(partition, 100), ReadState::caught_up);
  await_state(*open(partition, 100), ReadState::caught_up);
}

TEST_F(RecordContract, AnUnreadPartitionDoesNotHoldUpAnother) {
  const TopicPartition idle = new_topic(2);
  const TopicPartition busy{idle.topic, 1};
  const std::vector<Record> bulk(120, record_of(std::string(100'000, 'x')));
  append(idle, bulk);
  append(busy, bulk);
  const auto unread = open(idle, 0);

  EXPECT_EQ(read_to(*open(busy, 0), 120).records.size(), bulk.size());
  EXPECT_EQ(read_to(*unread, 120).records.size(), bulk.size());
}

TEST_F(RecordContract, ReadingBeyondTheEndIsOutOfRangeForGood) {
  const TopicPartition partition = new_topic();
  {
    const auto reader = open(partition, 2);
    await_state(*reader, ReadState::out_of_range);
    append(partition, {record_of("a"), record_of("b"), record_of("c")});
    EXPECT_EQ(reader->next(), ReadState::out_of_range);
  }
  EXPECT_THAT(read_to(*open(partition, 2), 3).values(), ElementsAre("c"));
}

TEST_F(RecordContract, ReadingBeforeTheStartIsOutOfRange) {
  const TopicPartition partition = new_topic();
  append(partition, {record_of("a"), record_of("b"), record_of("c")});
  world().delete_records_before(partition, 2);
  eventually("the start moves", [&] { return range_of(partition).start == 2; });

  await_state(*open(partition, 1), ReadState::out_of_range);
  await_state(*open(partition, -1), ReadState::out_of_range);
  EXPECT_THAT(read_to(*open(partition, 2), 3).values(), ElementsAre("c"));
}

TEST_F(RecordContract, CompactionLeavesGapsThatThePositionPasses) {
  const TopicPartition partition = new_compacted_topic();
  append(partition,
         {record_of("a1", "a"), record_of("b1", "b"), record_of("a2", "a"), record_of("a3", "a")});
  append(partition, {record_of("c1", "c", a_day_later)});
  eventually("the log is compacted", [&] {
    world().compact(partition.topic);
    return read_all(partition).records.size() == 3;
  });

  const Reading reading = read_all(partition);
  EXPECT_THAT(reading.values(), ElementsAre("b1", "a3", "c1"));
  EXPECT_THAT(reading.offsets, ElementsAre(1, 3, 4));
  EXPECT_THAT(read_to(*open(partition, 2), 4).values(), ElementsAre("a3"));
}

TEST_F(RecordContract, ReadingUpToATargetEndsWhenTheRecordsBeforeItAreCompactedAway) {
  const TopicPartition partition = new_compacted_topic();
  append(partition, {record_of("b1", "b"), record_of("a1", "a"), record_of("a2", "a")});
  const Offset target = range_of(partition).end;
  append(partition, {record_of("a3", "a")});
  append(partition, {record_of("c1", "c", a_day_later)});
  eventually("the log is compacted", [&] {
    world().compact(partition.topic);
    return read_all(partition).records.size() == 3;
  });

  // The record that replaced them lies beyond the target, and is what carries the position past it.
  const Reading reading = read_to(partition, target);
  EXPECT_THAT(reading.values(), ElementsAre("b1", "a3"));
  EXPECT_EQ(reading.position, 4);
}

}  // namespace
}  // namespace weir::contract
