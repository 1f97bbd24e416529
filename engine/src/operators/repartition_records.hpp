// What Weir puts into a repartition topic besides the user's records. A marker has a header, and no
// key or value. A task writes it to every partition, behind all that it wrote before.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/record.hpp"
#include "base/time.hpp"

namespace weir::operators {

// How far a writer has got. Records that are out of order in their input can be older than it says.
struct Watermark {
  // Where the writer's next records belong among those of other writers.
  Timestamp time = no_timestamp;
  // The writer will send nothing older than this, not even a result that it holds back or has yet
  // to begin.
  Timestamp complete = no_timestamp;
  // Like `complete`, but true only until the writer gets more input.
  Timestamp held = never;

  bool operator==(const Watermark&) const = default;
};

struct TimeMarker {
  // The partition of the task that wrote it.
  std::int32_t writer = 0;
  // A marker has an advance or a watermark. Releases that know no watermarks skip an advance to
  // no_timestamp.
  Timestamp advance = no_timestamp;
  std::optional<Watermark> watermark;

  Record to_record() const;
  // Nothing for a data record. Throws Error for a marker that cannot be read.
  static std::optional<TimeMarker> from(const RecordView& record);
};

// The last header of a data record, which says what task wrote it. It is particular to the topic,
// so one that was passed on from another topic counts as the user's.
class WriterHeader {
 public:
  explicit WriterHeader(std::string_view topic);

  Header of(std::int32_t writer) const;
  std::optional<std::int32_t> writer_of(const RecordView& record) const;
  RecordView remove_from(RecordView record) const;

 private:
  Bytes topic_hash_;
};

}  // namespace weir::operators
