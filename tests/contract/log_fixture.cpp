#include "contract/log_fixture.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace weir::contract {
namespace {

void require_ok(const Status& status) {
  if (!status.ok()) throw std::runtime_error("expected ok, got " + testing::PrintToString(status));
}

}  // namespace

std::vector<std::string> Reading::values() const {
  std::vector<std::string> result;
  result.reserve(records.size());
  for (const Record& record : records) result.push_back(record.value.value_or("<null>"));
  return result;
}

void LogFixture::pass_time() {
  world_->pass_time();
  for (const std::weak_ptr<Membership>& each : members_) {
    if (const std::shared_ptr<Membership> member = each.lock()) member->poll();
  }
}

void LogFixture::eventually(std::string_view what, const std::function<bool()>& condition,
                            Duration limit) {
  const Duration deadline = world_->now() + limit;
  while (!condition()) {
    if (world_->now() > deadline) {
      throw std::runtime_error(fmt::format("gave up waiting until {}", what));
    }
    pass_time();
  }
}

Status LogFixture::until_done(const std::function<Status()>& call) {
  const Duration deadline = world_->now() + default_limit;
  Status status = call();
  while (status.outcome == Outcome::retry && world_->now() <= deadline) {
    pass_time();
    status = call();
  }
  return status;
}

void LogFixture::must(const std::function<Status()>& call) { require_ok(until_done(call)); }

TopicPartition LogFixture::new_topic(std::int32_t partitions, const TopicConfig& config) {
  TopicSpec spec{.name = name("topic"), .partitions = partitions, .config = config};
  // By default, brokers would delete the suite's old records at once.
  spec.config.emplace("retention.ms", "-1");
  must([&] { return admin().create_topic(spec); });
  eventually("the topic shows", [&] { return topic_exists(spec.name); });
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    range_of({spec.name, partition});
  }
  return {spec.name, 0};
}

TopicPartition LogFixture::new_compacted_topic() {
  // A broker closes a segment by its records' timestamps, and compacts only closed ones.
  return new_topic(1, {{"cleanup.policy", "compact"},
                       {"segment.ms", "3600000"},
                       {"min.cleanable.dirty.ratio", "0"}});
}

bool LogFixture::topic_exists(const std::string& topic) {
  return value_of([&] { return admin().describe_topics({&topic, 1}); }).contains(topic);
}

OffsetRange LogFixture::range_of(const TopicPartition& partition) {
  return value_of([&] { return admin().offset_ranges({&partition, 1}); }).at(0);
}

void LogFixture::await_end(const TopicPartition& partition, Offset end) {
  eventually(fmt::format("the log ends at {}", end),
             [&] { return range_of(partition).end == end; });
}

std::unique_ptr<Producer> LogFixture::plain_producer() {
  auto producer = log_.make_producer({.name = name("plain")});
  must([&] { return producer->init(); });
  return producer;
}

std::unique_ptr<Producer> LogFixture::transactional_producer(const std::string& id,
                                                             Duration timeout) {
  auto producer = world_->connect().make_producer({.name = id.empty() ? name("worker") : id,
                                                   .transactional = true,
                                                   .transaction_timeout = timeout});
  must([&] { return producer->init(); });
  return producer;
}

Status LogFixture::try_send(Producer& producer, const TopicPartition& to, const Record& record) {
  const TopicHandle topic = producer.topic(to.topic);
  return until_done([&] { return producer.send(topic, to.partition, record.view()); });
}

void LogFixture::send(Producer& producer, const TopicPartition& to,
                      const std::vector<std::string>& values) {
  for (const std::string& value : values) require_ok(try_send(producer, to, record_of(value)));
}

Status LogFixture::try_send_offset(Producer& producer, const std::string& group,
                                   CommittedOffset offset) {
  return until_done([&] { return producer.send_offsets({group}, {&offset, 1}); });
}

Status LogFixture::try_flush(Producer& producer) {
  return until_done([&] { return producer.flush(); });
}

Status LogFixture::try_commit(Producer& producer) {
  return until_done([&] { return producer.commit(); });
}

Status LogFixture::try_abort(Producer& producer) {
  return until_done([&] { return producer.abort(); });
}

void LogFixture::send_offset(Producer& producer, const std::string& group,
                             const CommittedOffset& offset) {
  require_ok(try_send_offset(producer, group, offset));
}

void LogFixture::flush(Producer& producer) { require_ok(try_flush(producer)); }
void LogFixture::commit(Producer& producer) { require_ok(try_commit(producer)); }
void LogFixture::abort(Producer& producer) { require_ok(try_abort(producer)); }

Status LogFixture::commit_or_abort(Producer& producer) {
  Status committed = try_commit(producer);
  if (committed.outcome != Outcome::abortable) return committed;
  Status aborted = try_abort(producer);
  return aborted.ok() ? committed : aborted;
}

void LogFixture::append(const TopicPartition& to, const std::vector<Record>& records) {
  const auto producer = plain_producer();
  for (const Record& record : records) require_ok(try_send(*producer, to, record));
  flush(*producer);
}

Reading LogFixture::read_to(PartitionReader& reader, Offset target) {
  Reading reading;
  eventually(fmt::format("the reader reaches offset {}", target), [&] {
    while (reader.position() < target && reader.next() == ReadState::record) {
      reading.records.push_back(Record::copy_of(reader.record()));
      reading.offsets.push_back(reader.record().offset);
    }
    return reader.position() >= target;
  });
  reading.position = reader.position();
  return reading;
}

Reading LogFixture::read_to(const TopicPartition& partition, Offset target) {
  const auto consumer = log_.make_consumer(name("reader"));
  return read_to(*consumer->open(partition, 0), target);
}

Reading LogFixture::read_all(const TopicPartition& partition) {
  return read_to(partition, range_of(partition).end);
}

void LogFixture::await_state(PartitionReader& reader, ReadState state) {
  eventually("the reader is in the expected state", [&] {
    const ReadState seen = reader.next();
    if (seen == ReadState::record && state != ReadState::record) {
      throw std::runtime_error(fmt::format("unexpected record at {}", reader.record().offset));
    }
    return seen == state;
  });
}

std::optional<CommittedOffset> LogFixture::committed(const std::string& group,
                                                     const TopicPartition& partition) {
  return value_of([&] { return admin().committed_offsets(group, {&partition, 1}); }).at(0);
}

GroupOptions LogFixture::new_group(Duration session_timeout) {
  return {.group = name("group"),
          .election_topic = new_topic().topic,
          .session_timeout = session_timeout};
}

std::shared_ptr<Membership> LogFixture::join(GroupOptions group, const std::string& member) {
  group.name = member;
  auto joined = std::make_shared<Membership>();
  joined->join(world_->connect(), group);
  members_.push_back(joined);
  return joined;
}

GroupDescription LogFixture::describe(const GroupOptions& group) {
  return value_of([&] { return admin().describe_group(group.group); });
}

void LogFixture::await_members(const GroupOptions& group, const std::vector<std::string>& members) {
  eventually("the group is stable with " + testing::PrintToString(members), [&] {
    const GroupDescription description = describe(group);
    return description.stable && description.members == members;
  });
}

void LogFixture::await_leadership(Membership& member) {
  eventually("the member leads", [&] { return member.view().leader; });
}

}  // namespace weir::contract
