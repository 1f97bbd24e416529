#include "direct/topic_log.hpp"

#include <memory>
#include <new>
#include <utility>

#include "base/guarded.hpp"

namespace weir::direct {
namespace {

// A log's memory serves the next, since a test that pipes many records would otherwise spend a
// fifth of its time on page faults. It is never destroyed, as a driver may be a static variable.
auto lock_spare_memory() {
  static const auto* const spare = new Guarded<ByteArena>();
  return spare->lock();
}

}  // namespace

TopicLog::TopicLog(const Layout& layout)
    : memory_(std::exchange(*lock_spare_memory(), {})), topics_(layout.topics().size()) {
  for (TopicId id = 0; id < topics_.size(); ++id) {
    const auto count = static_cast<std::size_t>(layout.topic(id).partitions);
    topics_[id].next_offsets = static_cast<Offset*>(allocate(count * sizeof(Offset)));
    std::uninitialized_fill_n(topics_[id].next_offsets, count, 0);
  }
  in_transaction_.reserve(topics_.size());
}

TopicLog::~TopicLog() {
  constexpr std::size_t chunks_in_16_mebibytes = 512;
  memory_.clear(chunks_in_16_mebibytes);
  *lock_spare_memory() = std::move(memory_);
}

TopicLog::Entry& TopicLog::append(TopicId topic, std::int32_t partition, const RecordView& record) {
  Topic& log = topics_[topic];
  const std::size_t key_size = record.key ? record.key->size() : 0;
  const std::size_t value_size = record.value ? record.value->size() : 0;
  auto* entry = new (allocate(sizeof(Entry) + key_size + value_size))
      Entry{.timestamp = record.timestamp,
            .offset = log.next_offsets[partition]++,
            .key_size = record.key ? static_cast<std::int32_t>(key_size) : -1,
            .value_size = record.value ? static_cast<std::int32_t>(value_size) : -1,
            .partition = partition,
            .state = State::committed};
  char* bytes = reinterpret_cast<char*>(entry + 1);
  if (record.key) record.key->copy(bytes, key_size);
  if (record.value) record.value->copy(bytes + key_size, value_size);
  if (!record.headers.empty())
    entry->headers = &headers_.emplace_front(record.headers.begin(), record.headers.end());
  *std::exchange(log.end, &entry->next) = entry;
  ++log.records;
  ++records_;
  return *entry;
}

TopicLog::Entry& TopicLog::send(TopicId topic, std::int32_t partition, const RecordView& record) {
  Entry& entry = append(topic, partition, record);
  entry.state = State::open;
  if (topics_[topic].open == nullptr) {
    topics_[topic].open = &entry;
    in_transaction_.push_back(topic);
  }
  return entry;
}

void TopicLog::end_transaction(State outcome) {
  for (const TopicId topic : in_transaction_) {
    Topic& log = topics_[topic];
    for (Entry* entry = std::exchange(log.open, nullptr); entry != nullptr; entry = entry->next) {
      entry->state = outcome;
      // The marker follows the partition's last record.
      if (Offset& next = log.next_offsets[entry->partition]; next == entry->offset + 1) ++next;
    }
  }
  in_transaction_.clear();
}

}  // namespace weir::direct
