#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "ports/log.hpp"
#include "weir/clients.hpp"

namespace weir::plain {

// Sends one commit at a time, so that an old offset can never overtake a newer one. Those that have
// had to wait go together.
class CommitQueue {
 public:
  using Done = std::function<void(const Status&)>;

  explicit CommitQueue(Subscriber& subscriber) : subscriber_(subscriber) {}

  void add(const Offsets& offsets, Done done);
  // Fails a commit without sending it. Its callback still comes in order.
  void refuse(Status why, Done done);
  // Fails the commits that were not sent yet.
  void refuse_waiting(const Status& why);
  // Sends what it can, and calls back for what has an answer. A callback may add and serve.
  void serve();
  bool idle() const { return sent_.empty() && waiting_.empty(); }

 private:
  void pump();

  Subscriber& subscriber_;
  // The callbacks of the commit in flight; empty if there is none.
  std::vector<Done> sent_;
  Offsets waiting_offsets_;
  std::vector<Done> waiting_;
  std::deque<std::pair<Done, Status>> answered_;
};

std::vector<CommittedOffset> to_commit(const Offsets& offsets);

}  // namespace weir::plain
