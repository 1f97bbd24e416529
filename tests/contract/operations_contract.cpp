// What operators and brokers do to topics and offsets, and the limits that topics set.
#include <gmock/gmock.h>

#include "contract/log_fixture.hpp"
#include "contract/status_matchers.hpp"

namespace weir::contract {
namespace {

class OperationsContract : public LogFixture {
 protected:
  static constexpr Timestamp hour = 3'600'000;

  void await_start(const TopicPartition& partition, Offset start) {
    eventually("retention has run", [&] {
      world().apply_retention();
      return range_of(partition).start == start;
    });
  }

  std::string group_with_offset(const TopicPartition& partition) {
    std::string group = name("group");
    const auto producer = transactional_producer();
    send_offset(*producer, group, {partition, 1});
    commit(*producer);
    EXPECT_NE(committed(group, partition), std::nullopt);
    return group;
  }

  Status try_write(const TopicPartition& to, const std::vector<Record>& records,
                   std::size_t batch_bytes = default_max_message_bytes) {
    const auto producer =
        log().make_producer({.name = name("plain"), .max_batch_bytes = batch_bytes});
    must([&] { return producer->init(); });
    for (const Record& record : records) {
      if (Status status = try_send(*producer, to, record); !status.ok()) return status;
    }
    return try_flush(*producer);
  }
};

MATCHER(IsOverTheLimit, "") { return arg.outcome == Outcome::refused && arg.over_topic_limit; }

TEST_F(OperationsContract, RetentionGoesByTheRecordsOwnTimesAndSparesCompactedTopics) {
  const auto written_at = [&](const char* policy, Timestamp time) {
    TopicPartition partition =
        new_topic(1, {{"cleanup.policy", policy}, {"retention.ms", std::to_string(hour)}});
    append(partition, {record_of("a", "key", time)});
    return partition;
  };
  const Timestamp now = world().wall_clock();
  const TopicPartition recent = written_at("delete", now);
  const TopicPartition compacted = written_at("compact", now - (2 * hour));

  await_start(written_at("delete", now - (2 * hour)), 1);
  await_start(written_at("compact,delete", now - (2 * hour)), 1);
  EXPECT_EQ(range_of(recent).start, 0);
  EXPECT_EQ(range_of(compacted).start, 0);
}

TEST_F(OperationsContract, RetentionBySizeTakesRecentRecordsToo) {
  const TopicPartition partition = new_topic(1, {{"retention.bytes", "0"}});
  append(partition, {record_of("a", "key", world().wall_clock())});
  await_start(partition, 1);
}

TEST_F(OperationsContract, RecordsCannotBeDeletedFromATopicThatIsOnlyCompacted) {
  const TopicPartition partition = new_compacted_topic();
  append(partition, {record_of("a")});
  EXPECT_THAT(until_done([&] { return admin().delete_records({{partition, 1}}); }),
              Is(Outcome::refused));
}

TEST_F(OperationsContract, AddedPartitionsShowUnderTheSameIdAndCanBeRead) {
  const std::string topic = new_topic().topic;
  const auto info = [&] {
    return value_of([&] { return admin().describe_topics({&topic, 1}); }).at(topic);
  };
  const std::string id = info().id;

  world().add_partitions(topic, 3);
  eventually("it is time to look", [&] { return admin().refresh_due(); });
  eventually("the partitions show", [&] { return info().partitions == 3; });
  EXPECT_EQ(info().id, id);
  append({topic, 2}, {record_of("a")});
  EXPECT_THAT(read_all({topic, 2}).values(), testing::ElementsAre("a"));
}

TEST_F(OperationsContract, AProducerDoesNotKnowOfPartitionsThatWereAddedSince) {
  const TopicPartition first = new_topic();
  const auto producer = plain_producer();
  send(*producer, first, {"a"});
  flush(*producer);
  world().add_partitions(first.topic, 2);
  range_of({first.topic, 1});
  EXPECT_THAT(try_send(*producer, {first.topic, 1}, record_of("b")), Is(Outcome::refused));
}

TEST_F(OperationsContract, ATopicsOffsetsAreDeletedWithIt) {
  const TopicPartition partition = new_topic();
  const std::string group = group_with_offset(partition);
  world().delete_topic(partition.topic);
  eventually("the offset is gone", [&] { return !committed(group, partition); });
}

TEST_F(OperationsContract, AGroupsOffsetsAreDeletedWithIt) {
  const TopicPartition partition = new_topic();
  const std::string group = group_with_offset(partition);
  const std::string other = group_with_offset(partition);
  world().delete_group(group);
  eventually("the offset is gone", [&] { return !committed(group, partition); });
  EXPECT_NE(committed(other, partition), std::nullopt);
}

TEST_F(OperationsContract, ATimestampMayBeAnHourAheadByDefault) {
  const TopicPartition partition = new_topic();
  const Timestamp now = world().wall_clock();
  EXPECT_THAT(try_write(partition, {record_of("a", "key", now + hour)}), IsOk());
  EXPECT_THAT(try_write(partition, {record_of("b", "key", now + (2 * hour))}), IsOverTheLimit());
}

TEST_F(OperationsContract, ATopicCanRefuseOldTimestamps) {
  const TopicPartition partition = new_topic(1, {{"message.timestamp.before.max.ms", "3600000"}});
  EXPECT_THAT(try_write(partition, {record_of("old")}), IsOverTheLimit());
}

TEST_F(OperationsContract, LogAppendTimeReplacesAnyTimestamp) {
  const TopicPartition partition = new_topic(1, {{"message.timestamp.type", "LogAppendTime"}});
  const Timestamp before = world().wall_clock();
  append(partition, {record_of("a", "key", before + (48 * hour))});
  const Timestamp stamped = read_all(partition).records.at(0).timestamp;
  EXPECT_GE(stamped, before);
  EXPECT_LE(stamped, world().wall_clock());
}

TEST_F(OperationsContract, ARecordFitsUpToTheLastByteOfItsBatch) {
  Record record = record_of(std::string(5000, 'x'));
  record.headers = {{"name", "value"}, {"null", std::nullopt}};
  const auto limited_to = [&](std::size_t bytes) {
    return new_topic(1, {{"max.message.bytes", std::to_string(bytes)}});
  };
  EXPECT_THAT(try_write(limited_to(batch_size(record.view())), {record}), IsOk());
  EXPECT_THAT(try_write(limited_to(batch_size(record.view()) - 1), {record}), IsOverTheLimit());
}

TEST_F(OperationsContract, TheLimitOnSizeIsForAWholeBatch) {
  const TopicConfig small{{"max.message.bytes", "1000"}};
  const std::vector records(1000, record_of(std::string(400, 'x')));
  EXPECT_THAT(try_write(new_topic(1, small), records), IsOverTheLimit());
  EXPECT_THAT(try_write(new_topic(1, small), records, 1000), IsOk());
}

}  // namespace
}  // namespace weir::contract
