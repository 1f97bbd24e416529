#include "plain/commit_queue.hpp"

#include <utility>

namespace weir::plain {

std::vector<CommittedOffset> to_commit(const Offsets& offsets) {
  std::vector<CommittedOffset> list;
  list.reserve(offsets.size());
  for (const auto& [partition, offset] : offsets) list.push_back({partition, offset});
  return list;
}

void CommitQueue::add(const Offsets& offsets, Done done) {
  for (const auto& [partition, offset] : offsets) waiting_offsets_[partition] = offset;
  waiting_.push_back(std::move(done));
  pump();
}

void CommitQueue::refuse(Status why, Done done) {
  answered_.emplace_back(std::move(done), std::move(why));
}

void CommitQueue::refuse_waiting(const Status& why) {
  waiting_offsets_.clear();
  for (Done& done : std::exchange(waiting_, {})) refuse(why, std::move(done));
}

void CommitQueue::pump() {
  if (!sent_.empty()) {
    const std::optional<Status> answer = subscriber_.commit_answer();
    if (!answer) return;
    for (Done& done : std::exchange(sent_, {})) answered_.emplace_back(std::move(done), *answer);
  }
  if (waiting_offsets_.empty()) {
    for (Done& done : std::exchange(waiting_, {}))
      answered_.emplace_back(std::move(done), Status());
    return;
  }
  subscriber_.begin_commit(to_commit(std::exchange(waiting_offsets_, {})));
  sent_ = std::exchange(waiting_, {});
}

void CommitQueue::serve() {
  pump();
  // Answers that a callback adds wait for the next call, or a callback that commits again after
  // each refusal would loop for ever.
  for (std::size_t due = answered_.size(); due > 0 && !answered_.empty(); --due) {
    const auto [done, status] = std::move(answered_.front());
    answered_.pop_front();
    if (done) done(status);
  }
}

}  // namespace weir::plain
