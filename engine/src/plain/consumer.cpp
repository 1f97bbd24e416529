#include "plain/consumer_impl.hpp"

namespace weir::plain {

using Origin = Cursors::Origin;

Consumer::Consumer(Process& process, const Properties& properties)
    : impl_(std::make_unique<Impl>(*process.environment_, properties)) {}
Consumer::~Consumer() = default;

void Consumer::subscribe(std::vector<std::string> topics, RebalanceListener listener) {
  impl_->call("subscribe()").subscribe(std::move(topics), std::move(listener));
}

std::vector<Message> Consumer::poll(Duration timeout) {
  return impl_->call(poll_call).poll(timeout);
}

void Consumer::commit_sync() { commit_sync(impl_->cursors().positions()); }
void Consumer::commit_sync(const Offsets& offsets) {
  impl_->call("commit_sync()").commit_sync(offsets);
}

void Consumer::commit_async(std::function<void(const CommitResult&)> done) {
  commit_async(impl_->cursors().positions(), std::move(done));
}
void Consumer::commit_async(const Offsets& offsets, std::function<void(const CommitResult&)> done) {
  impl_->call("commit_async()").commit_async(offsets, std::move(done));
}

std::optional<Offset> Consumer::committed(const TopicPartition& partition) {
  return impl_->call("committed()").committed(partition);
}

Partitions Consumer::assignment() const { return impl_->cursors().partitions(); }

Offset Consumer::position(const TopicPartition& partition) {
  return impl_->call("position()").position(partition);
}

void Consumer::seek(const TopicPartition& partition, Offset offset) {
  impl_->call("seek()").cursors().seek(partition, offset);
}
void Consumer::seek_to_beginning(const Partitions& partitions) {
  impl_->call("seek_to_beginning()").cursors().seek(partitions, Origin::beginning);
}
void Consumer::seek_to_end(const Partitions& partitions) {
  impl_->call("seek_to_end()").cursors().seek(partitions, Origin::end);
}
void Consumer::seek_to_committed(const Partitions& partitions) {
  impl_->call("seek_to_committed()").cursors().seek(partitions, Origin::committed);
}

void Consumer::pause(const Partitions& partitions) {
  impl_->call("pause()").cursors().set_paused(partitions, true);
}
void Consumer::resume(const Partitions& partitions) {
  impl_->call("resume()").cursors().set_paused(partitions, false);
}

void Consumer::close() { impl_->close(); }

}  // namespace weir::plain
