#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "operators/repartition_records.hpp"
#include "restore/positions.hpp"
#include "worker/input_survey.hpp"

namespace weir::worker {

// The memory in which the records of a worker's tasks wait for their turn.
struct InputBuffer {
  std::size_t limit = 0;
  std::size_t used = 0;
  std::size_t queues = 0;
};

// Takes a partition of a repartition topic apart into a queue for each task that writes it, so that
// they can be merged by timestamp as partitions are. Each writer's order is kept.
//
// A queue that is full takes no more. Its records stay in the log, and the reader goes back for
// them.
//
// Records of no known writer, as from Kafka Streams, have a last queue. Their writer may be any, so
// they keep their place in the log among all others.
class WriterQueues {
 public:
  struct Item {
    Record record;
    restore::RecordPrint print;
    // no_timestamp for an advance.
    Timestamp time = no_timestamp;
    std::optional<operators::Watermark> watermark;
  };

  // The reader stands at `reading_at`.
  WriterQueues(const TopicLayout& topic, const restore::InputPosition& position, Offset reading_at,
               InputBuffer& buffer);
  ~WriterQueues();
  WriterQueues(const WriterQueues&) = delete;
  WriterQueues& operator=(const WriterQueues&) = delete;

  // Null if all queues are empty.
  const Item* first();
  void pop_first();
  // Some queue has records of no known writer, so the others cannot go by time.
  bool keeps_log_order() const { return queues_.size() > 1 && !queues_.back().items.empty(); }
  // The queue of unknown writers, if it has more in the log that must be read first.
  std::optional<std::size_t> unread_unknown() const;

  std::size_t writers() const { return writers_; }
  bool is_empty(std::size_t queue) const { return queues_[queue].items.empty(); }
  // The last watermark that left the queue.
  const operators::Watermark& watermark_of(std::size_t writer) const {
    return queues_[writer].watermark;
  }
  SurveyedEnds& ends_of(std::size_t writer) { return queues_[writer].ends; }
  // All of the queue's items below this offset have left it.
  Offset next_offset(std::size_t queue) const;
  // The queue with the least next_offset().
  std::size_t furthest_behind() const;
  restore::InputPosition position() const;

  // Where to move the reader before it reads on for that queue, if anywhere.
  std::optional<Offset> seek_for(std::size_t queue);
  // These take what the reader gives.
  void add(const RecordView& record);
  // False if that changes nothing.
  bool note_no_record(Offset position, bool caught_up);

 private:
  struct Queue {
    std::deque<Item> items;
    std::size_t bytes = 0;
    // The queue has had its items below this offset. While it is open, also those below the reader.
    Offset read_to = 0;
    bool open = false;
    operators::Watermark watermark;
    SurveyedEnds ends;
  };

  Offset read_to(const Queue& queue) const {
    return queue.open ? std::max(queue.read_to, reading_at_) : queue.read_to;
  }
  void move_reader(Offset to);
  bool has_room(const Queue& queue) const;

  operators::WriterHeader header_;
  std::size_t writers_;
  InputBuffer& buffer_;
  std::vector<Queue> queues_;
  // Of the furthest item that has left.
  Offset next_;
  std::optional<restore::RecordPrint> last_;
  Offset reading_at_ = 0;
  Offset furthest_read_;
  // The reader was moved for this queue, and stays until that is full, so that a move is worth it.
  std::optional<std::size_t> filling_;
  // Null until it is asked for, after each change.
  Queue* first_ = nullptr;
};

}  // namespace weir::worker
