// What a commit says of a task's topics besides the offsets, so that the next owner can tell
// whether they still hold what this one relied on.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "ports/log.hpp"
#include "state/committed_values.hpp"
#include "topology/layout.hpp"

namespace weir::restore {

// Tells a record from one that has taken its offset after a truncation.
struct RecordPrint {
  Offset offset = 0;
  std::int64_t hash = 0;

  static RecordPrint of(const RecordView& record);
  bool operator==(const RecordPrint&) const = default;
};

struct InputPosition {
  // Whether the position is in the present topic of that name. Brokers delete a topic's offsets
  // with it, so a group offset for another topic id was copied from elsewhere: it is `foreign`.
  enum class Topic : std::uint8_t { this_one, deleted, foreign };

  // Nothing if the partition has never been read.
  std::optional<Offset> next;
  // The furthest record that was consumed.
  std::optional<RecordPrint> last;
  Topic topic = Topic::this_one;

  // In a repartition topic, by writer: from where its records below `next` still wait for their
  // turn. The number `writers` stands for all others.
  std::map<std::int32_t, Offset> waiting;
  std::int32_t writers = 0;
  // By writer: the earliest result that it holds back, from its last watermark.
  std::map<std::int32_t, Timestamp> held;

  // What to commit: the first offset that the task has not had.
  Offset first_unprocessed() const;
};

// The changelog's records below `offset` are all of windows with this time or an earlier one.
struct ChangelogCut {
  Offset offset = 0;
  Timestamp time = 0;
};

// The part of a changelog's partition that its store consists of.
struct ChangelogBounds {
  Offset start = 0;
  Offset end = 0;
  // Where `start` moves next.
  std::optional<ChangelogCut> next_cut;
  // Compaction may then remove the last record, and leave none after it.
  bool ends_in_tombstone = false;
};

void write_position(const InputPosition& position, const TopicLayout& topic,
                    state::OffsetMetadata& metadata);
void write_bounds(const ChangelogBounds& bounds, const Layout& layout, StoreId store,
                  state::OffsetMetadata& metadata);
// Takes the metadata of all of a task's inputs. Nothing if no commit has had the store.
std::optional<ChangelogBounds> read_bounds(std::span<const state::OffsetMetadata> inputs,
                                           const Layout& layout, StoreId store);

// Empty if there is no offset, or some other tool wrote its metadata.
state::OffsetMetadata metadata_of(const std::optional<CommittedOffset>& offset);
// Whether the group's offset has all that a task needs, so that its copy need not be read.
bool is_complete(const std::optional<CommittedOffset>& of_group);

struct LastCommit {
  InputPosition position;
  state::OffsetMetadata metadata;
};

// The group's offset counts where there is one, since operators may move it.
LastCommit last_commit(const std::optional<CommittedOffset>& of_group,
                       const std::optional<CommittedOffset>& copy, const TopicLayout& topic);

}  // namespace weir::restore
