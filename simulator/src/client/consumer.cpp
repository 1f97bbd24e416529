#include <algorithm>
#include <deque>
#include <ranges>

#include "client/client.hpp"
#include "weir/errors.hpp"

namespace weir::client {
namespace {

constexpr std::size_t prefetch_limit = 2000;

// One fetch covers all of its partitions, and brings each any amount of what it has.
class SimulatedConsumer final : public Consumer {
 public:
  explicit SimulatedConsumer(Connection& connection)
      : connection_(connection),
        fetch_(connection.scheduler(), &connection.process, [this] { fetch(); }) {
    // Settings and load differ between consumers, and stay with each.
    Random& random = connection.scheduler().random();
    small_batches_ = random.one_in(4);
    if (random.one_in(8)) fetch_.slow_down(16);
  }

  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) override {
    if (std::ranges::count(readers_, partition, &Reader::name) > 0) {
      throw Error(fmt::format("topic '{}', partition {}, has a reader already", partition.topic,
                              partition.partition));
    }
    auto reader =
        std::make_unique<Reader>(*this, partition, from, connection_.listener.last_read[partition]);
    readers_.push_back(reader.get());
    fetch_.post();
    return reader;
  }

 private:
  class Reader final : public PartitionReader {
   public:
    Reader(SimulatedConsumer& consumer, TopicPartition name, Offset from,
           WriteListener::Read& last_read)
        : consumer_(consumer),
          name_(std::move(name)),
          last_read_(last_read),
          position_(from),
          fetched_to_(from) {}
    ~Reader() override { std::erase(consumer_.readers_, this); }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    ReadState next() override {
      if (fetched_.empty()) {
        position_ = fetched_to_;
        return drained_state_;
      }
      if (fetched_.size() == prefetch_limit) consumer_.fetch_.post();
      const auto [offset, entry] = fetched_.front();
      if (entry->corrupt) {
        throw Error(fmt::format("cannot read {}[{}]: the batch at offset {} fails its CRC check",
                                name_.topic, name_.partition, offset));
      }
      last_read_ = {fetched_from_, entry, offset};
      record_ = entry->record.view(offset);
      record_.leader_epoch = entry->leader_epoch;
      fetched_.pop_front();
      position_ = record_.offset + 1;
      return ReadState::record;
    }

    const RecordView& record() const override { return record_; }
    std::span<const RecordView> upcoming(std::size_t most) override {
      upcoming_.clear();
      for (const auto& [offset, entry] : fetched_ | std::views::take(most))
        upcoming_.push_back(entry->record.view(offset));
      return upcoming_;
    }
    Offset position() const override { return position_; }
    Offset end() const override { return end_; }

    const TopicPartition& name() const { return name_; }
    // True if it brought news.
    bool fetch() {
      broker::Cluster& brokers = consumer_.connection_.brokers;
      broker::Partition* partition = log_.find(brokers.topics, name_);
      if (partition == nullptr || brokers.is_slow(name_)) {
        brokers.changed.wait(consumer_.fetch_);
        return false;
      }
      if (drained_state_ == ReadState::out_of_range || fetched_.size() >= prefetch_limit)
        return false;
      // As in librdkafka, a recreated topic is read on at the old offset.
      if (std::exchange(fetched_from_, partition) != partition) epoch_ = -1;
      if (fetched_to_ < partition->start() || fetched_to_ > partition->high_watermark() ||
          partition->has_diverged(fetched_to_, epoch_)) {
        drained_state_ = ReadState::out_of_range;
        return true;
      }

      end_ = partition->high_watermark();
      const Offset stable_end = partition->last_stable_offset();
      const bool news = fetched_to_ < stable_end || drained_state_ != ReadState::caught_up;
      if (fetched_to_ < stable_end) {
        Random& random = brokers.scheduler.random();
        Offset end = random.one_in(2) ? stable_end : random.between(fetched_to_ + 1, stable_end);
        if (consumer_.small_batches_) end = fetched_to_ + 1 + ((end - fetched_to_) / 8);
        // Fetching runs ahead of a slow thread, which therefore always finds its whole backlog.
        if (consumer_.connection_.busy_until != no_timestamp) end = stable_end;
        // A broker sends whole batches, so a fetch cannot end in a gap.
        while (end < stable_end && partition->at(end - 1).compacted) ++end;
        for (; fetched_to_ < end && fetched_.size() < prefetch_limit; ++fetched_to_) {
          const broker::LogEntry& entry = partition->at(fetched_to_);
          epoch_ = entry.leader_epoch;
          if (entry.committed() && !entry.compacted) fetched_.emplace_back(fetched_to_, &entry);
        }
      }
      if (fetched_to_ < stable_end) {
        drained_state_ = ReadState::waiting;
        consumer_.fetch_.post();
      } else {
        drained_state_ = ReadState::caught_up;
        partition->grown().wait(consumer_.fetch_);
      }
      return news;
    }

   private:
    SimulatedConsumer& consumer_;
    TopicPartition name_;
    broker::PartitionLookup log_;
    WriteListener::Read& last_read_;
    // The log, and the leader epoch, of the last record that was fetched.
    const broker::Partition* fetched_from_ = nullptr;
    std::int32_t epoch_ = -1;
    Offset position_;
    Offset fetched_to_;
    Offset end_ = -1;
    std::deque<std::pair<Offset, const broker::LogEntry*>> fetched_;
    // What next() says when `fetched_` is empty.
    ReadState drained_state_ = ReadState::waiting;
    RecordView record_;
    std::vector<RecordView> upcoming_;
  };

  void fetch() {
    if (!connection_.reachable_for(fetch_)) return;
    for (Reader* reader : readers_) {
      if (reader->fetch()) connection_.news.notify();
    }
  }

  Connection& connection_;
  std::vector<Reader*> readers_;
  kernel::Event fetch_;
  bool small_batches_ = false;
};

}  // namespace

std::unique_ptr<Consumer> Client::make_consumer(const std::string& /*name*/) {
  return std::make_unique<SimulatedConsumer>(connection_);
}

}  // namespace weir::client
