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

void stop_unless_accepted(TaskId task, StoreId store, std::string_view lost, std::string_view how,
                          const Layout& layout, const config::Settings& settings, Logger& logger) {
  const std::string& name = layout.store(store).name;
  const std::string loss =
      fmt::format("store '{}' has lost {} of its changelog '{}', partition {}, which {}.", name,
                  lost, layout.changelog_partition(task, store).topic, task.partition, how);
  if (!settings.accepted_losses.contains(name))
    throw shared::WouldLoseState(loss + "\n" + shared::how_to_accept(name));
  logger.write(Severity::warning,
               fmt::format("{} {} accepts that.", loss, config::accepted_losses_property));
}

}  // namespace

RestoredChangelog check_changelog(TaskId task, StoreId store, OffsetRange range,
                                  const std::optional<ChangelogBounds>& committed,
                                  const Layout& layout, const config::Settings& settings,
                                  Logger& logger) {
  const StoreSpec& spec = layout.store(store);
  const Offset first = layout.first_offset(task, store);
  // Brokers have deleted the head of a window changelog that Kafka Streams or 0.1.0 wrote.
  const Offset unknown_start =
      spec.kind == StoreKind::window ? std::max(first, range.start) : first;
  const ChangelogBounds needed = committed.value_or(ChangelogBounds{unknown_start});
  if (range.start <= needed.start && range.end >= needed.end) {
    RestoredChangelog whole{needed, range.end, committed.has_value()};
    if (settings.exactly_once && needed.end > needed.start && !needed.ends_in_tombstone)
      whole.last_record = needed.end - 1;
    return whole;
  }

  const bool head = range.start > needed.start;
  stop_unless_accepted(task, store,
                       fmt::format("offsets {} to {}", head ? needed.start : range.end,
                                   (head ? range.start : needed.end) - 1),
                       head ? "have been deleted" : "has been truncated", layout, settings, logger);
  return {{std::clamp(needed.start, range.start, range.end)}, range.end, true};
}

void note_hidden_truncation(TaskId task, StoreId store, RestoredChangelog& changelog,
                            const Layout& layout, const config::Settings& settings,
                            Logger& logger) {
  stop_unless_accepted(task, store, fmt::format("offset {}", changelog.bounds.end - 1),
                       "has been truncated", layout, settings, logger);
  changelog.bounds = {changelog.bounds.start};
}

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

void ChangelogExtent::note_sent(std::span<const Record> records) {
  bounds_.ends_in_tombstone = !records.back().value;
  if (windows_ == nullptr) {
    sent_ += std::ssize(records);
    return;
  }
  for (const Record& record : records) add_cut({next_ + ++sent_, windows_->time_of(record)});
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
