#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace weir::kernel {

class Event;

// Events in the order of their places. A binary heap, so that waiting allocates nothing.
class EventQueue {
 public:
  // When, and a serial number.
  using Place = std::pair<std::int64_t, std::uint64_t>;

  // An event's handle on one queue. It must not move while it is queued.
  class Ticket {
   public:
    explicit Ticket(Event& event) : event_(event) {}
    bool is_queued() const { return index_ != nowhere; }
    Event& event() const { return event_; }

   private:
    friend class EventQueue;
    static constexpr std::size_t nowhere = SIZE_MAX;
    Event& event_;
    std::size_t index_ = nowhere;
  };

  struct Entry {
    Place place;
    Ticket* ticket = nullptr;
  };

  bool empty() const { return heap_.empty(); }
  const Entry& front() const { return heap_.front(); }
  // In no particular order.
  std::span<const Entry> entries() const { return heap_; }
  // For a ticket that is queued.
  Place place_of(const Ticket& ticket) const { return heap_[ticket.index_].place; }

  // For a ticket that is not queued.
  void push(Ticket& ticket, Place place) {
    heap_.emplace_back();
    fill(heap_.size() - 1, {place, &ticket});
  }

  // Does nothing if the ticket is not queued.
  void erase(Ticket& ticket) {
    if (!ticket.is_queued()) return;
    const std::size_t hole = std::exchange(ticket.index_, Ticket::nowhere);
    const Entry last = heap_.back();
    heap_.pop_back();
    if (hole < heap_.size()) fill(hole, last);
  }

 private:
  // Moves the hole up or down to where `entry` belongs.
  void fill(std::size_t hole, const Entry& entry) {
    while (hole > 0 && entry.place < heap_[(hole - 1) / 2].place) {
      put(hole, heap_[(hole - 1) / 2]);
      hole = (hole - 1) / 2;
    }
    for (std::size_t child = 2 * hole + 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1].place < heap_[child].place) ++child;
      if (entry.place < heap_[child].place) break;
      put(hole, heap_[child]);
      hole = child;
    }
    put(hole, entry);
  }

  void put(std::size_t index, const Entry& entry) {
    heap_[index] = entry;
    entry.ticket->index_ = index;
  }

  std::vector<Entry> heap_;
};

}  // namespace weir::kernel
