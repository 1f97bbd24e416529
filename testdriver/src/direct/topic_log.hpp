#pragma once

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <vector>

#include "base/byte_arena.hpp"
#include "base/ids.hpp"
#include "base/record.hpp"
#include "topology/layout.hpp"

namespace weir::direct {

// All topics of a direct run, with one writer and its one transaction. Records get the offsets that
// a broker would give, so the end of a transaction takes one in each partition that it wrote to.
class TopicLog {
 public:
  enum class State : std::uint8_t { open, committed, aborted };

  // Its key and its value follow it in memory. It lasts as long as the log.
  struct Entry {
    // In the order written, over all partitions of its topic.
    Entry* next = nullptr;
    const Headers* headers = nullptr;
    Timestamp timestamp = 0;
    Offset offset = 0;
    // -1 for a null.
    std::int32_t key_size = -1;
    std::int32_t value_size = -1;
    std::int32_t partition = 0;
    State state = State::open;
    // For input: what the test has left to its producer.
    bool default_timestamp = false;
    bool default_partition = false;

    std::optional<BytesView> key() const { return part(0, key_size); }
    std::optional<BytesView> value() const { return part(std::max(key_size, 0), value_size); }
    std::span<const Header> header_list() const {
      return headers != nullptr ? *headers : std::span<const Header>();
    }
    RecordView view() const { return {key(), value(), timestamp, header_list(), offset}; }

   private:
    std::optional<BytesView> part(std::int32_t from, std::int32_t size) const {
      if (size < 0) return std::nullopt;
      return BytesView(reinterpret_cast<const char*>(this + 1) + from,
                       static_cast<std::size_t>(size));
    }
  };

  // Reads a topic, or one partition of it, under read_committed.
  class Reader {
   public:
    static constexpr std::int32_t all_partitions = -1;

    // The entry that the reader is at, whether or not it is to be read. Null at the end.
    const Entry* next() const { return *link_; }
    // Null if the reader is caught up.
    const Entry* head() {
      for (const Entry* entry = *link_; entry != nullptr && entry->state != State::open;
           entry = *(link_ = &entry->next)) {
        if (entry->state == State::committed &&
            (entry->partition == partition_ || partition_ == all_partitions))
          return entry;
      }
      return nullptr;
    }
    void pop() { link_ = &(*link_)->next; }

   private:
    friend class TopicLog;
    Reader(const Entry* const* link, std::int32_t partition) : link_(link), partition_(partition) {}

    const Entry* const* link_;
    std::int32_t partition_;
  };

  explicit TopicLog(const Layout& layout);
  ~TopicLog();
  TopicLog(const TopicLog&) = delete;
  TopicLog& operator=(const TopicLog&) = delete;

  // Outside the transaction, so the record can be read at once.
  Entry& append(TopicId topic, std::int32_t partition, const RecordView& record);
  Entry& send(TopicId topic, std::int32_t partition, const RecordView& record);
  void end_transaction(State outcome);

  Reader reader(TopicId topic, std::int32_t partition = Reader::all_partitions) const {
    return {&topics_[topic].first, partition};
  }
  Reader reader_at_end(TopicId topic) const { return {topics_[topic].end, Reader::all_partitions}; }
  Offset high_watermark(TopicId topic, std::int32_t partition) const {
    return topics_[topic].next_offsets[partition];
  }
  // Of one topic or of all, whatever became of them.
  std::uint64_t records(TopicId topic) const { return topics_[topic].records; }
  std::uint64_t records() const { return records_; }

 private:
  struct Topic {
    Entry* first = nullptr;
    Entry** end = &first;
    // The first record of the open transaction.
    Entry* open = nullptr;
    std::uint64_t records = 0;
    // By partition.
    Offset* next_offsets = nullptr;
  };

  void* allocate(std::size_t bytes) {
    return memory_.allocate((bytes + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry));
  }

  ByteArena memory_;
  std::vector<Topic> topics_;
  std::vector<TopicId> in_transaction_;
  std::forward_list<Headers> headers_;
  std::uint64_t records_ = 0;
};

}  // namespace weir::direct
