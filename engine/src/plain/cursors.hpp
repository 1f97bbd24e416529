#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plain/client_settings.hpp"
#include "ports/loop_environment.hpp"
#include "weir/clients.hpp"

namespace weir::plain {

// Where a consumer is in each of its partitions. Naming one that it does not have throws Error.
class Cursors {
 public:
  // Where a partition is to be read from, once the brokers have said what offset that is.
  enum class Origin : std::uint8_t { committed, beginning, end, outside, nowhere };

  Cursors(detail::LoopEnvironment& environment, const ConsumerSettings& settings);

  // Replaces the assignment. Each partition starts at its committed offset.
  void assign(const Partitions& partitions);
  Partitions partitions() const;

  void seek(const TopicPartition& partition, Offset offset);
  void seek(const Partitions& partitions, Origin origin);
  void set_paused(const Partitions& partitions, bool paused);

  // Turns origins into offsets, as far as the brokers answer.
  Status locate();
  // Throws NoOffset if any partition, or the one named, has nowhere to start.
  void require_origins(const TopicPartition* only = nullptr) const;
  std::optional<Offset> position(const TopicPartition& partition);
  // The positions of the partitions that are located.
  Offsets positions() const;

  // What has arrived, up to max.poll.records. If it throws, no position has moved past a message.
  std::vector<Message> take();
  bool all_located() const;

 private:
  struct Cursor {
    Origin origin = Origin::committed;
    // Null until it is located.
    std::unique_ptr<PartitionReader> reader;
    bool paused = false;
    // The position at which it was found to be `outside` its log.
    Offset lost_position = 0;
    // Why it has `nowhere` to start.
    std::string problem;
  };

  Cursor& at(const TopicPartition& partition);
  Partitions waiting_for(Origin origin) const;
  static void reset(Cursor& cursor, Reset how, std::string problem);
  Status locate_committed();
  Status locate_in_log(Origin origin);
  void take_from(const TopicPartition& partition, Cursor& cursor, std::vector<Message>& messages);

  detail::LoopEnvironment& environment_;
  const ConsumerSettings& settings_;
  std::unique_ptr<weir::Consumer> fetcher_;
  std::map<TopicPartition, Cursor> cursors_;
  std::size_t polls_ = 0;
};

}  // namespace weir::plain
