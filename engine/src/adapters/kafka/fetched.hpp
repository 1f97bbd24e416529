#pragma once

#include <librdkafka/rdkafka.h>

#include <cstddef>
#include <exception>
#include <string>
#include <variant>
#include <vector>

#include "base/record.hpp"

namespace weir::kafka {

// What a partition's queue has delivered, in order. It empties the queue in one call and copies the
// records, which is much cheaper than the locks and clock readings of asking for each.
class Fetched {
 public:
  // The end of the log, or a failure.
  struct Event {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    Offset offset = 0;
    std::string text;
  };
  // Nothing if there is no more just now.
  using Next = std::variant<std::monostate, const RecordView*, const Event*>;

  // What it gives lasts until the next refill().
  Next next();
  // Only when next() has given nothing. Never blocks; false if the queue is empty.
  bool refill(rd_kafka_queue_t* queue);
  // Of what the last refill() took.
  std::size_t count() const { return items_.size(); }
  std::size_t bytes() const { return bytes_.size() + header_bytes_; }
  // Gives back the memory that a backlog took. Only when next() has given nothing.
  void shrink();

 private:
  // Its key, value and headers follow those of the item before it. A size of -1 is null.
  struct Item {
    std::ptrdiff_t key_size = -1;
    std::ptrdiff_t value_size = -1;
    std::size_t header_count = 0;
    Timestamp timestamp = no_timestamp;
    Offset offset = 0;
    std::int32_t leader_epoch = -1;
    bool is_event = false;
  };
  struct Position {
    std::size_t item = 0;
    std::size_t byte = 0;
    std::size_t header = 0;
    std::size_t event = 0;
  };

  void add(const rd_kafka_message_t& message);
  std::ptrdiff_t add(std::optional<BytesView> bytes);
  std::optional<BytesView> take(std::ptrdiff_t size);

  std::vector<Item> items_;
  Bytes bytes_;
  Headers headers_;
  std::size_t header_bytes_ = 0;
  std::vector<Event> events_;
  Position read_;
  RecordView record_;
  Headers scratch_;
  // An exception cannot pass through librdkafka. Records are missing after one, so it is final.
  std::exception_ptr failure_;
};

}  // namespace weir::kafka
