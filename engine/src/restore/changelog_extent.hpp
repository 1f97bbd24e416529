#pragma once

#include <deque>
#include <span>
#include <utility>

#include "config/settings.hpp"
#include "ports/environment.hpp"
#include "restore/positions.hpp"
#include "state/state_store.hpp"

namespace weir::state {
class WindowStore;
}  // namespace weir::state

namespace weir::restore {

// What a restore found of a store's changelog.
struct RestoredChangelog {
  ChangelogBounds bounds;
  Offset high_watermark = 0;
  // The changelog is known to have lost nothing, as a commit has said what it must hold.
  bool vouched_for = false;
  // If no committed record is at or past this offset, aborted ones hide a truncation.
  std::optional<Offset> last_record;
};

// Follows which part of its changelog a running store consists of. A window store's start moves
// past the windows that have expired in stream time, of which brokers know nothing.
class ChangelogExtent {
 public:
  // The store must have started.
  ChangelogExtent(const state::StateStore& store, const RestoredChangelog& restored,
                  const TopicLayout& topic, const config::Settings& settings);

  void note_sent(const RecordView& record);
  bool awaits_acknowledgement() const { return sent_ > 0; }
  // Takes the offset after the last of those records, if the broker told it. Throws WouldLoseState
  // if that is too low.
  void note_acknowledged(std::optional<Offset> acknowledged);
  // The acknowledged offset, once for each acknowledgement.
  std::optional<Offset> take_new_end() { return std::exchange(new_end_, std::nullopt); }
  // For the commit under way. Once that is done, the records below its start can be deleted.
  ChangelogBounds bounds_to_commit();
  std::optional<Offset> purgeable() const;

 private:
  void add_cut(ChangelogCut cut);

  const state::StateStore& store_;
  const TopicLayout& topic_;
  // Null unless the changelog's head is deleted.
  const state::WindowStore* windows_ = nullptr;
  Duration additional_retention_;
  ChangelogBounds bounds_;
  // The least offset that the next record can get.
  Offset next_;
  Offset sent_ = 0;
  std::optional<Offset> new_end_;
  // Rising in both offset and time.
  std::deque<ChangelogCut> cuts_;
  // The time that the last cut had when it was added.
  Timestamp last_cut_from_ = 0;
};

}  // namespace weir::restore
