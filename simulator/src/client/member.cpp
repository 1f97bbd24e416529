#include "client/client.hpp"
#include "support/time.hpp"

namespace weir::sim {
namespace {

// Learns of the group's doings only when its own turn comes, so its view can be out of date.
class SimulatedMember final : public GroupMember {
 public:
  SimulatedMember(Connection& connection, GroupOptions options)
      : connection_(connection),
        options_(std::move(options)),
        group_(connection.broker.group(options_.group)),
        poll_(connection.scheduler(), &connection.process, [this] { poll(); }),
        heartbeats_(connection.scheduler(), nullptr, [this] { follow_vitals(); }),
        answer_(connection.scheduler(), &connection.process,
                [this] { connection_.broker.changed.notify(); }) {
    poll_.post();
    connection_.vitals.wait(heartbeats_);
  }
  ~SimulatedMember() override { group_.fall_silent(member_id_); }
  SimulatedMember(const SimulatedMember&) = delete;
  SimulatedMember& operator=(const SimulatedMember&) = delete;

  GroupView view() override { return view_; }

  Status commit(std::span<const CommittedOffset> offsets) override {
    if (!connection_.reachable()) return Connection::unreachable();
    if (connection_.scheduler().now() < silent_until_) return no_answer();
    // librdkafka holds commits back from the moment that it learns of a rebalance.
    if (rebalancing_ || !group_.accepts_commit(member_id_, group_generation_)) {
      return Status::retry("this is not a member of the group's current generation");
    }
    if (Status status = OffsetStore::check(offsets); !status.ok()) return status;
    const std::optional<Fault> lost = connection_.spring(Fault::Kind::lose_commit);
    if (!lost || lost->applied) {
      connection_.broker.offsets.commit(options_.group, offsets);
      connection_.listener.offsets_committed(offsets);
    }
    if (!lost) return {};
    silent_until_ = after(connection_.scheduler().now(), lost->silence);
    answer_.post_at(silent_until_, TimerKind::timeout);
    return no_answer();
  }

  Status leave() override {
    if (connection_.cut) return Connection::unreachable();
    left_ = true;
    view_.leader = false;
    if (connection_.reachable()) group_.leave(member_id_);
    return {};
  }

 private:
  static Status no_answer() { return Status::retry("the commit has had no answer"); }

  void poll() {
    if (left_ || !connection_.reachable_for(poll_)) return;
    group_.news().wait(poll_);
    if (!group_.has(member_id_)) {
      view_.leader = false;
      rebalancing_ = true;
      member_id_ = group_.join(options_.name, options_.session_timeout);
    } else if (group_.awaits(member_id_)) {
      view_.leader = false;
      rebalancing_ = true;
      group_.rejoin(member_id_);
    } else if (group_.stable() && group_generation_ != group_.generation()) {
      group_generation_ = group_.generation();
      rebalancing_ = false;
      view_ = {view_.generation + 1, member_id_, group_.leads(member_id_)};
    } else {
      return;
    }
    connection_.news.notify();
  }

  void follow_vitals() {
    connection_.vitals.wait(heartbeats_);
    if (connection_.process.frozen() || connection_.disconnected || left_) {
      group_.fall_silent(member_id_);
    } else {
      group_.hear_from(member_id_);
      poll_.post();
    }
  }

  Connection& connection_;
  GroupOptions options_;
  Group& group_;
  std::string member_id_;
  std::int64_t group_generation_ = -1;
  GroupView view_;
  bool rebalancing_ = true;
  bool left_ = false;
  Event poll_;
  Event heartbeats_;
  Timestamp silent_until_ = 0;
  Event answer_;
};

}  // namespace

std::unique_ptr<GroupMember> make_member(Connection& connection, const GroupOptions& options) {
  return std::make_unique<SimulatedMember>(connection, options);
}

}  // namespace weir::sim
