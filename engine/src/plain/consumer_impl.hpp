#pragma once

#include <memory>
#include <optional>

#include "plain/client_settings.hpp"
#include "plain/commit_queue.hpp"
#include "plain/cursors.hpp"
#include "plain/deadline.hpp"
#include "weir/clients.hpp"

namespace weir::plain {

// A consumer's life in its group: polls, rebalances, commits and leaving.
class Consumer::Impl {
 public:
  Impl(detail::LoopEnvironment& environment, const Properties& properties);
  ~Impl();
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  // Begins each call that reaches outside. Throws Error once it is closed.
  Impl& call(std::string_view name);

  void subscribe(std::vector<std::string> topics, RebalanceListener listener);
  std::vector<Message> poll(Duration timeout);
  void commit_sync(const Offsets& offsets);
  void commit_async(const Offsets& offsets, std::function<void(const CommitResult&)> done);
  std::optional<Offset> committed(const TopicPartition& partition);
  Offset position(const TopicPartition& partition);
  void close();

  Cursors& cursors() { return cursors_; }
  // Nothing between losing its partitions and being given new ones.
  const std::optional<GroupToken>& token() const { return token_; }
  bool commits_automatically() const { return settings_.auto_commit; }

 private:
  CommitQueue& commits();
  void require_outside_callbacks(std::string_view name) const;
  std::vector<Message> poll_once();
  void follow_group();
  void revoke_partitions(GroupChange::Kind how);
  Status commit_and_wait(const Offsets& offsets, Deadline& deadline);
  void await_commits();
  void leave();

  detail::LoopEnvironment& environment_;
  ConsumerSettings settings_;
  Cursors cursors_;
  RebalanceListener listener_;
  std::unique_ptr<Subscriber> subscriber_;
  std::optional<CommitQueue> commits_;
  std::optional<GroupToken> token_;
  Timestamp next_auto_commit_ = never;
  int callbacks_running_ = 0;
  bool closed_ = false;
};

void require_committable(const Offsets& offsets);

}  // namespace weir::plain
