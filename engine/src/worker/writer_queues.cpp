#include "worker/writer_queues.hpp"

#include <algorithm>
#include <tuple>

namespace weir::worker {

WriterQueues::WriterQueues(const TopicLayout& topic, const restore::InputPosition& position,
                           Offset reading_at, InputBuffer& buffer)
    : header_(topic.name),
      writers_(static_cast<std::size_t>(topic.writers)),
      buffer_(buffer),
      next_(position.next.value_or(0)),
      last_(position.last),
      furthest_read_(std::max(next_, reading_at)) {
  const std::int32_t named = std::max(topic.writers, position.writers);
  queues_.resize(named > 1 ? static_cast<std::size_t>(named) + 1 : 1);
  for (std::int32_t queue = 0; queue < std::ssize(queues_); ++queue) {
    Queue& each = queues_[static_cast<std::size_t>(queue)];
    // Writers that were added since the commit had their records among those of no known writer.
    const auto waiting = position.waiting.find(std::min(queue, position.writers));
    each.read_to = waiting == position.waiting.end() ? furthest_read_ : waiting->second;
    if (const auto held = position.held.find(queue); held != position.held.end())
      each.watermark.held = held->second;
  }
  move_reader(reading_at);
  buffer_.queues += queues_.size();
}

WriterQueues::~WriterQueues() {
  buffer_.queues -= queues_.size();
  for (const Queue& queue : queues_) buffer_.used -= queue.bytes;
}

const WriterQueues::Item* WriterQueues::first() {
  if (first_ == nullptr) {
    const bool by_time = !keeps_log_order();
    const auto place = [&](const Queue& queue) {
      const Item& head = queue.items.front();
      // A watermark stays until the others' records of its own time have gone.
      return std::tuple(by_time ? head.time : 0, by_time && head.watermark, head.print.offset);
    };
    for (Queue& queue : queues_) {
      if (!queue.items.empty() && (first_ == nullptr || place(queue) < place(*first_)))
        first_ = &queue;
    }
  }
  return first_ == nullptr ? nullptr : &first_->items.front();
}

void WriterQueues::pop_first() {
  const Item& item = *first();
  Queue& queue = *std::exchange(first_, nullptr);
  if (item.watermark) queue.watermark = *item.watermark;
  if (item.print.offset >= next_) {
    next_ = item.print.offset + 1;
    last_ = item.print;
  }
  const std::size_t bytes = footprint_of(item.record.view());
  queue.bytes -= bytes;
  buffer_.used -= bytes;
  queue.items.pop_front();
}

std::optional<std::size_t> WriterQueues::unread_unknown() const {
  if (queues_.size() == 1) return std::nullopt;
  if (!keeps_log_order()) {
    return read_to(queues_.back()) < furthest_read_ ? std::optional(queues_.size() - 1)
                                                    : std::nullopt;
  }
  const std::size_t queue = furthest_behind();
  return is_empty(queue) ? std::optional(queue) : std::nullopt;
}

Offset WriterQueues::next_offset(std::size_t queue) const {
  const Queue& each = queues_[queue];
  return each.items.empty() ? read_to(each) : each.items.front().print.offset;
}

std::size_t WriterQueues::furthest_behind() const {
  std::size_t found = 0;
  for (std::size_t queue = 1; queue < queues_.size(); ++queue) {
    // On a tie, an empty queue has nothing at that offset.
    if (std::pair(next_offset(queue), is_empty(queue)) <
        std::pair(next_offset(found), is_empty(found)))
      found = queue;
  }
  return found;
}

restore::InputPosition WriterQueues::position() const {
  restore::InputPosition position{std::max(next_, next_offset(furthest_behind())), last_};
  for (std::size_t queue = 0; queue < queues_.size(); ++queue) {
    const auto number = static_cast<std::int32_t>(queue);
    if (next_offset(queue) < position.next) position.waiting[number] = next_offset(queue);
    if (watermark_of(queue).held != never) position.held[number] = watermark_of(queue).held;
  }
  if (!position.waiting.empty()) position.writers = static_cast<std::int32_t>(queues_.size() - 1);
  return position;
}

std::optional<Offset> WriterQueues::seek_for(std::size_t queue) {
  const Queue& wanted = queues_[queue];
  if (filling_ || (wanted.open && wanted.read_to <= reading_at_)) return std::nullopt;
  filling_ = queue;
  const Offset to = read_to(wanted);
  move_reader(to);
  return to;
}

void WriterQueues::move_reader(Offset to) {
  for (Queue& queue : queues_) {
    queue.read_to = read_to(queue);
    queue.open = queue.read_to >= to;
  }
  reading_at_ = to;
}

void WriterQueues::add(const RecordView& record) {
  reading_at_ = record.offset + 1;
  furthest_read_ = std::max(furthest_read_, reading_at_);
  const std::optional<operators::TimeMarker> marker = operators::TimeMarker::from(record);
  const std::optional<std::int32_t> writer = marker ? marker->writer : header_.writer_of(record);
  const std::size_t unknown = queues_.size() - 1;
  const std::size_t number =
      writer ? std::min(static_cast<std::size_t>(*writer), unknown) : unknown;
  Queue& queue = queues_[number];
  if (!queue.open || record.offset < queue.read_to) return;
  if (!has_room(queue)) {
    queue.read_to = record.offset;
    queue.open = false;
    if (filling_ == number) filling_.reset();
    return;
  }
  if (queue.items.empty()) first_ = nullptr;
  Item& item = queue.items.emplace_back(Item{Record::copy_of(header_.remove_from(record)),
                                             restore::RecordPrint::of(record), record.timestamp});
  if (marker) {
    item.watermark = marker->watermark;
    item.time = marker->watermark.value_or(operators::Watermark()).time;
  }
  const std::size_t bytes = footprint_of(item.record.view());
  queue.bytes += bytes;
  buffer_.used += bytes;
}

bool WriterQueues::note_no_record(Offset position, bool caught_up) {
  const bool is_news = position > reading_at_ || (caught_up && filling_);
  reading_at_ = std::max(reading_at_, position);
  furthest_read_ = std::max(furthest_read_, reading_at_);
  if (caught_up) filling_.reset();
  return is_news;
}

// Half of the buffer is shared out, so that no queue starves; any queue can have the other half.
bool WriterQueues::has_room(const Queue& queue) const {
  const std::size_t half = buffer_.limit / 2;
  return queue.items.empty() || buffer_.used < half || queue.bytes * buffer_.queues < half;
}

}  // namespace weir::worker
