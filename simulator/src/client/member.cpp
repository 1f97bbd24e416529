#include <fmt/format.h>

#include "client/client.hpp"

namespace weir::client {
namespace {

// Learns of the group's doings only when its own turn comes, so its view can be out of date.
class SimulatedMember final : public GroupMember {
 public:
  SimulatedMember(Connection& connection, GroupOptions options)
      : connection_(connection),
        options_(std::move(options)),
        group_(connection.broker.group(options_.group)),
        poll_(connection.scheduler(), &connection.process, [this] { poll(); }),
        heartbeats_(connection.scheduler(), nullptr, [this] { follow_vitals(); }) {
    poll_.post();
    connection_.vitals.wait(heartbeats_);
  }
  ~SimulatedMember() override { group_.fall_silent(member_id_); }
  SimulatedMember(const SimulatedMember&) = delete;
  SimulatedMember& operator=(const SimulatedMember&) = delete;

  GroupView view() override {
    if (!broker::Group::takes_session_timeout(options_.session_timeout))
      throw Error(fmt::format("cannot join group '{}': {}", options_.group,
                              broker::Group::session_timeouts));
    return view_;
  }

  Status leave() override {
    if (connection_.cut) return Connection::unreachable();
    left_ = true;
    view_.leader = false;
    if (connection_.reachable()) group_.leave(member_id_);
    return {};
  }

 private:
  void poll() {
    if (left_ || !connection_.reachable_for(poll_)) return;
    group_.news().wait(poll_);
    if (!group_.has(member_id_)) {
      view_.leader = false;
      member_id_ = group_.join(options_.name, options_.session_timeout);
    } else if (group_.awaits(member_id_)) {
      view_.leader = false;
      group_.rejoin(member_id_);
    } else if (group_.stable() && group_generation_ != group_.generation()) {
      group_generation_ = group_.generation();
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
  broker::Group& group_;
  std::string member_id_;
  std::int64_t group_generation_ = -1;
  GroupView view_;
  bool left_ = false;
  kernel::Event poll_;
  kernel::Event heartbeats_;
};

}  // namespace

std::unique_ptr<GroupMember> make_member(Connection& connection, const GroupOptions& options) {
  return std::make_unique<SimulatedMember>(connection, options);
}

}  // namespace weir::client
