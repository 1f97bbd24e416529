#include "worker/writer_queues.hpp"

#include <gmock/gmock.h>

#include "state/committed_values.hpp"
#include "weir/random.hpp"

namespace weir {
namespace {

using namespace testing;

constexpr std::int32_t unknown = -1;

// A partition, and a reader that takes from it only when every queue has a head or is at the end.
class Merge {
 public:
  Merge(std::int32_t writers, std::size_t buffer_bytes)
      : topic_{.name = "t", .writers = writers}, buffer_{.limit = buffer_bytes} {}

  void write(std::int32_t writer, Timestamp time) {
    Record& record = log_.emplace_back(Record{"k", "v", time});
    if (writer != unknown) record.headers = {operators::WriterHeader("t").of(writer)};
  }

  // Through the bytes of a commit, as a next owner would.
  void restart(std::int32_t writers) {
    const restore::InputPosition position =
        queues_ ? queues_->position() : restore::InputPosition{0};
    state::OffsetMetadata metadata;
    restore::write_position(position, topic_, metadata);
    const CommittedOffset offset{{}, position.first_unprocessed(), metadata.encode()};
    const restore::InputPosition restored =
        restore::last_commit(offset, std::nullopt, topic_).position;
    topic_.writers = writers;
    reader_ = restored.next.value_or(0);
    queues_.emplace(topic_, restored, reader_, buffer_);
  }

  std::optional<Offset> take() {
    worker::WriterQueues& queues = queues_.value();
    while (const std::optional<std::size_t> queue = unread(queues)) {
      reader_ = queues.seek_for(*queue).value_or(reader_);
      if (reader_ == std::ssize(log_)) {
        queues.note_no_record(reader_, true);
      } else {
        queues.add(log_[static_cast<std::size_t>(reader_)].view(reader_));
        ++reader_;
        ++reads;
      }
      most_bytes = std::max(most_bytes, buffer_.used);
    }
    if (queues.first() == nullptr) return std::nullopt;
    const Offset offset = queues.first()->print.offset;
    queues.pop_first();
    return offset;
  }

  std::size_t most_bytes = 0;
  std::size_t reads = 0;

 private:
  std::optional<std::size_t> unread(const worker::WriterQueues& queues) const {
    if (const std::optional<std::size_t> queue = queues.unread_unknown()) return queue;
    for (std::size_t writer = 0; writer < queues.writers(); ++writer) {
      if (queues.is_empty(writer) && queues.next_offset(writer) < std::ssize(log_)) return writer;
    }
    return std::nullopt;
  }

  TopicLayout topic_;
  worker::InputBuffer buffer_;
  std::vector<Record> log_;
  Offset reader_ = 0;
  std::optional<worker::WriterQueues> queues_;
};

std::vector<Offset> take_all(Merge& merge) {
  std::vector<Offset> taken;
  while (const std::optional<Offset> offset = merge.take()) taken.push_back(*offset);
  return taken;
}

TEST(WriterQueues, GiveEachRecordOnceInOrderOfTimeWhateverTheBufferAndTheRestarts) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const auto writers = static_cast<std::int32_t>(random.between(2, 5));
    Merge merge(writers, random.one_in(3) ? 0 : random.below(20'000));
    std::vector<Timestamp> times(static_cast<std::size_t>(writers));
    std::vector<std::pair<Timestamp, Offset>> sorted;
    for (Offset offset = 0; offset < 200; ++offset) {
      const std::size_t writer = random.below(times.size());
      times[writer] += random.between(0, 1 + (4 * static_cast<std::int64_t>(writer)));
      merge.write(static_cast<std::int32_t>(writer), times[writer]);
      sorted.emplace_back(times[writer], offset);
    }
    std::ranges::sort(sorted);
    merge.restart(writers);
    for (const auto& [time, offset] : sorted) {
      if (random.one_in(20)) merge.restart(writers);
      ASSERT_EQ(merge.take(), offset) << "seed " << seed;
    }
    EXPECT_EQ(merge.take(), std::nullopt);
  }
}

TEST(WriterQueues, ReadALogNoMoreOftenThanItHasWriters) {
  constexpr std::size_t each = 5000;
  Merge merge(3, 30'000);
  for (const std::int32_t writer : {0, 1, 2}) {
    for (std::size_t time = 0; time < each; ++time)
      merge.write(writer, static_cast<Timestamp>(time));
  }
  merge.restart(3);
  EXPECT_THAT(take_all(merge), SizeIs(3 * each));
  EXPECT_LE(merge.reads, 3 * (3 * each));
  EXPECT_LT(merge.most_bytes, 31'000U);
}

TEST(WriterQueues, KeepAWritersOwnOrder) {
  Merge merge(2, 10'000);
  for (const auto& [writer, time] : {std::pair{0, 9}, {0, 1}, {1, 5}}) merge.write(writer, time);
  merge.restart(2);
  EXPECT_THAT(take_all(merge), ElementsAre(2, 0, 1));
}

// It may be of either writer, from before or after an upgrade.
TEST(WriterQueues, LetNothingPassARecordOfNoKnownWriter) {
  for (const std::size_t buffer : {0U, 10'000U}) {
    Merge merge(2, buffer);
    for (const auto& [writer, time] : {std::pair{0, 9}, {unknown, 7}, {unknown, 8}, {0, 5}, {1, 1}})
      merge.write(writer, time);
    merge.restart(2);
    EXPECT_THAT(take_all(merge), ElementsAre(0, 1, 2, 4, 3));
  }
}

TEST(WriterQueues, RepeatNothingWhenWritersAreAddedOrGone) {
  for (const std::int32_t later : {2, 4}) {
    Merge merge(3, 10'000);
    for (const auto& [writer, time] : {std::pair{0, 9}, {1, 1}, {2, 2}, {0, 10}, {1, 11}})
      merge.write(writer, time);
    merge.restart(3);
    EXPECT_EQ(merge.take(), 1);
    EXPECT_EQ(merge.take(), 2);
    merge.restart(later);
    EXPECT_THAT(take_all(merge), ElementsAre(0, 3, 4));
  }
}

TEST(WriterQueues, ACommitWithRecordsWaitingHasAFormatThatStopsOlderReleases) {
  state::OffsetMetadata metadata{.values = {{"weir", 1}}};
  restore::InputPosition position{.next = 5, .last = restore::RecordPrint{4, 0}};
  restore::write_position(position, {}, metadata);
  EXPECT_EQ(metadata.values.at("weir"), 1);
  position.waiting = {{0, 2}};
  restore::write_position(position, {}, metadata);
  EXPECT_EQ(metadata.values.at("weir"), 2);
  EXPECT_THAT(metadata.positions,
              IsSupersetOf({Pair("#next", 2), Pair("#read", 5), Pair("#W0", 2)}));
}

}  // namespace
}  // namespace weir
