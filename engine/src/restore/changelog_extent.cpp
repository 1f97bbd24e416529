#include "restore/changelog_extent.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"
#include "shared/state_loss.hpp"
#include "state/stores/window_store.hpp"

namespace weir::restore {
namespace {

// An expired window stays in the changelog for at most this share of the retention.
constexpr std::int64_t cuts_per_retention = 16;
// A store whose windows a join keeps could have any number.
constexpr std::size_t most_cuts = 64;

}  // namespace

ChangelogExtent::ChangelogExtent(const state::StateStore& store, const RestoredChangelog& restored,
                                 const TopicLayout& topic, const config::Settings& settings)
    : store_(store),
      topic_(topic),
      additional_retention_(settings.additional_window_retention),
      bounds_(restored.bounds),
      next_(restored.high_watermark) {
  if (store.spec().kind != StoreKind::window || !topic.purgeable) return;
  windows_ = static_cast<const state::WindowStore*>(&store);
  if (bounds_.next_cut) add_cut(*bounds_.next_cut);
  if (next_ <= bounds_.start || (!cuts_.empty() && cuts_.back().offset >= next_)) return;
  // The committed cut stays as it is, or frequent restarts would put it off for ever.
  last_cut_from_ = windows_->latest_time();
  cuts_.push_back({next_, std::max(last_cut_from_, cuts_.empty() ? 0 : cuts_.back().time)});
}

void ChangelogExtent::add_cut(ChangelogCut cut) {
  if (!cuts_.empty()) {
    cut.time = std::max(cut.time, cuts_.back().time);
    const Duration step = store_.spec().time_windows().retention() / cuts_per_retention;
    if (cut.time <= after(last_cut_from_, step) || cut.time == cuts_.back().time ||
        cuts_.size() >= most_cuts) {
      cuts_.back() = cut;
      return;
    }
  }
  cuts_.push_back(cut);
  last_cut_from_ = cut.time;
}

void ChangelogExtent::note_sent(const RecordView& record) {
  bounds_.ends_in_tombstone = !record.value;
  ++sent_;
  if (windows_ != nullptr) add_cut({next_ + sent_, windows_->time_of(record)});
}

void ChangelogExtent::note_acknowledged(std::optional<Offset> acknowledged) {
  new_end_ = acknowledged;
  const Offset end = acknowledged.value_or(next_ + sent_);
  if (end < next_ + sent_) {
    throw shared::WouldLoseState(fmt::format(
        "store '{}' has lost records of its changelog '{}', which has been truncated from offset "
        "{} to {}.\n{}",
        store_.spec().name, topic_.name, next_, end - sent_,
        shared::how_to_accept(store_.spec().name)));
  }
  // Markers lie between two commits' records, so the cuts among them were only lower bounds.
  if (!cuts_.empty()) cuts_.back().offset = end;
  bounds_.end = next_ = end;
  sent_ = 0;
}

ChangelogBounds ChangelogExtent::bounds_to_commit() {
  while (!cuts_.empty() &&
         after(cuts_.front().time, additional_retention_) < windows_->first_unexpired()) {
    bounds_.start = std::max(bounds_.start, cuts_.front().offset);
    cuts_.pop_front();
  }
  bounds_.next_cut = cuts_.empty() ? std::nullopt : std::optional(cuts_.front());
  return bounds_;
}

std::optional<Offset> ChangelogExtent::purgeable() const {
  return windows_ != nullptr && bounds_.start > 0 ? std::optional(bounds_.start) : std::nullopt;
}

}  // namespace weir::restore
