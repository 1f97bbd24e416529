#include <deque>
#include <utility>

#include "base/time.hpp"
#include "client/client.hpp"
#include "weir/errors.hpp"

namespace weir::client {
namespace {

std::string listed(const std::vector<TopicPartition>& partitions) {
  std::string text;
  for (const auto& [topic, partition] : partitions)
    text += fmt::format("{}{}/{}", text.empty() ? "" : ", ", topic, partition);
  return text.empty() ? "nothing" : text;
}

// Learns what the group does only at its heartbeats, so it can go on reading what it has lost, or
// believe that it still leads.
class SimulatedSubscriber final : public Subscriber {
 public:
  SimulatedSubscriber(Connection& connection, std::string owner, GroupSubscription subscription,
                      std::function<Duration()> excused)
      : connection_(connection),
        scheduler_(connection.scheduler()),
        owner_(std::move(owner)),
        subscription_(std::move(subscription)),
        excused_(std::move(excused)),
        group_(connection.brokers.group(subscription_.group)),
        heartbeat_(scheduler_, &connection.process, [this] { heartbeat(); }),
        vitals_(scheduler_, nullptr, [this] { follow_vitals(); }),
        poll_check_(scheduler_, &connection.process, [this] { check_polling(); }),
        send_commit_(scheduler_, &connection.process, [this] { send_commit(); }),
        receive_answer_(scheduler_, &connection.process, [this] { receive_answer(); }) {
    // A loop joins at once now and then, so that a join can fall inside another's work.
    Random& random = scheduler_.random();
    if (is_poll_loop() && !random.one_in(4))
      joins_at_ = scheduler_.now() + random.between(1, longest_first_join.count());
    connection_.vitals.wait(vitals_);
    begin_polling();
  }
  ~SimulatedSubscriber() override { group_.fall_silent(member_id_); }
  SimulatedSubscriber(const SimulatedSubscriber&) = delete;
  SimulatedSubscriber& operator=(const SimulatedSubscriber&) = delete;

  std::optional<GroupChange> next_change() override {
    if (!refusal_.empty()) throw Error(refusal_);
    polled_at_ = working_time();
    if (!polling_) begin_polling();
    if (changes_.empty()) return std::nullopt;
    GroupChange change = std::move(changes_.front());
    changes_.pop_front();
    const bool assigned = change.kind == GroupChange::Kind::assigned;
    if (!assigned && lost_) change.kind = GroupChange::Kind::lost;
    if (!is_poll_loop()) return change;
    if (assigned) {
      trace().tell("{} is assigned {}", owner_, listed(change.partitions));
    } else {
      trace().tell("{} learns that its partitions are {}", owner_, lost_ ? "lost" : "revoked");
    }
    return change;
  }

  void release() override {
    phase_ = Phase::joining;
    lost_ = false;
    heartbeat_.post();
  }

  bool is_lost() const override { return lost_; }

  void begin_commit(std::span<const CommittedOffset> offsets) override {
    request_ = {{offsets.begin(), offsets.end()}, lost_ ? "" : member_id_, generation_};
    send_commit_.post();
  }

  std::optional<Status> commit_answer() override { return std::exchange(answer_, {}); }

  void leave(Duration /*timeout*/) override {
    left_ = true;
    quit_group();
  }

 private:
  enum class Phase : std::uint8_t { joining, holding, releasing };

  struct Request {
    std::vector<CommittedOffset> offsets;
    std::string member_id;
    std::int64_t generation = 0;
  };

  kernel::Trace& trace() { return scheduler_.trace(); }
  // False for a Weir instance: in production a thread of its own keeps it polling.
  bool is_poll_loop() const { return static_cast<bool>(excused_); }
  Timestamp working_time() const {
    return is_poll_loop() ? scheduler_.now() - excused_().count() : 0;
  }

  void heartbeat() {
    if (left_) return;
    if (!connection_.reachable_for(heartbeat_)) {
      wait_out_session();
      return;
    }
    unreachable_since_.reset();
    group_.news().wait(heartbeat_);
    if (!group_.has(member_id_)) {
      phase_ == Phase::joining ? join() : revoke_partitions(true);
    } else if (group_.awaits(member_id_)) {
      phase_ == Phase::joining ? group_.rejoin(member_id_) : revoke_partitions(false);
    } else if (phase_ == Phase::joining && group_.stable() && generation_ != group_.generation()) {
      generation_ = group_.generation();
      phase_ = Phase::holding;
      announce(
          {.partitions = group_.share_of(member_id_),
           .token = {subscription_.group, member_id_, static_cast<std::int32_t>(generation_)}});
    }
  }

  void join() {
    if (!polling_) return;
    if (scheduler_.now() < joins_at_) {
      heartbeat_.post_at(joins_at_, kernel::TimerKind::timeout);
      return;
    }
    if (const std::string_view objection = objection_to_joining(); !objection.empty()) {
      refusal_ = fmt::format("cannot join the group '{}': {}", subscription_.group, objection);
      connection_.news.notify();
      return;
    }
    broker::Interest interest{.strategy = subscription_.strategy,
                              .rank = scheduler_.random().next()};
    for (const std::string& name : subscription_.topics) {
      const broker::Topic* topic = connection_.brokers.topics.find(name);
      if (topic == nullptr) return connection_.brokers.changed.wait(heartbeat_);
      interest.partitions[name] = count_of(*topic);
    }
    member_id_ =
        group_.join(subscription_.client_id, subscription_.session_timeout, std::move(interest));
  }

  std::string_view objection_to_joining() const {
    const Duration timeout = subscription_.session_timeout;
    if (timeout < std::chrono::seconds(6) || timeout > std::chrono::minutes(30))
      return "by default, a broker takes a session.timeout.ms from 6 s to 30 minutes";
    if (!group_.admits(subscription_.strategy))
      return "its members have another partition.assignment.strategy";
    return {};
  }

  void revoke_partitions(bool lost) {
    if (phase_ == Phase::joining) return;
    lost_ = lost_ || lost;
    if (std::exchange(phase_, Phase::releasing) == Phase::holding)
      announce({.kind = GroupChange::Kind::revoked});
  }

  void announce(GroupChange change) {
    changes_.push_back(std::move(change));
    connection_.news.notify();
  }

  void quit_group() {
    connection_.reachable() ? group_.leave(member_id_) : group_.fall_silent(member_id_);
    member_id_.clear();
  }

  // A member that gets no response assumes that its session has expired.
  void wait_out_session() {
    if (!unreachable_since_) unreachable_since_ = scheduler_.now();
    const Timestamp expiry = after(*unreachable_since_, subscription_.session_timeout);
    if (scheduler_.now() < expiry) {
      heartbeat_.post_at(expiry, kernel::TimerKind::recurring);
      return;
    }
    quit_group();
    revoke_partitions(true);
  }

  void follow_vitals() {
    connection_.vitals.wait(vitals_);
    if (connection_.process.frozen() || connection_.disconnected) {
      group_.fall_silent(member_id_);
    } else if (connection_.reachable()) {
      group_.hear_from(member_id_);
    } else {
      connection_.brokers.changed.wait(vitals_);
    }
    heartbeat_.post();
  }

  void begin_polling() {
    polling_ = true;
    polled_at_ = working_time();
    heartbeat_.post();
    check_polling();
  }

  void check_polling() {
    if (left_ || !is_poll_loop()) return;
    const Duration left = subscription_.max_poll_interval - Duration(working_time() - polled_at_);
    if (left.count() > 0) {
      poll_check_.post_at(after(scheduler_.now(), left), kernel::TimerKind::recurring);
      return;
    }
    trace().tell("{} has not polled for max.poll.interval.ms, and leaves its group", owner_);
    polling_ = false;
    quit_group();
    revoke_partitions(true);
  }

  void send_commit() {
    if (!request_) return;
    const Request request = *request_;
    // librdkafka either holds it until there is a coordinator, or has sent it and times out.
    if (!connection_.reachable() && scheduler_.random().one_in(2)) {
      connection_.brokers.changed.wait(send_commit_);
      return;
    }
    request_.reset();
    if (!connection_.reachable()) {
      answer(Connection::unreachable());
    } else if (!group_.accepts_commit(request.member_id, request.generation)) {
      trace().tell("a commit by {} is refused, as the group has gone on without it", owner_);
      answer(Status::fenced("the group has gone on without this consumer"));
      if (request.member_id == member_id_ && request.generation == generation_)
        revoke_partitions(true);
    } else if (Status known = connection_.brokers.topics.check_known(request.offsets);
               !known.ok()) {
      answer(std::move(known));
    } else if (const std::optional<detail::Fault> lost = connection_.commit_fault()) {
      if (lost->applied) store(request.offsets);
      answer(Status::retry("the commit has had no answer"), lost->period);
    } else {
      store(request.offsets);
      answer({});
    }
  }

  void store(const std::vector<CommittedOffset>& offsets) {
    broker::OffsetStore& stored = connection_.brokers.offsets;
    for (const CommittedOffset& offset : offsets) {
      if (stored.fetch(subscription_.group, offset.partition) == offset) continue;
      trace().tell("{} commits offset {} of {}/{}", owner_, offset.offset, offset.partition.topic,
                   offset.partition.partition);
    }
    stored.commit(subscription_.group, offsets);
  }

  void answer(Status status, Duration delay = {}) {
    coming_answer_ = std::move(status);
    receive_answer_.post_at(after(scheduler_.now(), delay), kernel::TimerKind::timeout);
  }

  void receive_answer() {
    answer_ = std::exchange(coming_answer_, {});
    connection_.news.notify();
  }

  Connection& connection_;
  kernel::Scheduler& scheduler_;
  std::string owner_;
  GroupSubscription subscription_;
  std::function<Duration()> excused_;
  broker::Group& group_;

  // Empty while it is no member.
  std::string member_id_;
  Timestamp joins_at_ = 0;
  std::int64_t generation_ = -1;
  Phase phase_ = Phase::joining;
  // While releasing: whether the partitions may be another member's already.
  bool lost_ = false;
  bool left_ = false;
  std::string refusal_;
  std::deque<GroupChange> changes_;
  std::optional<Timestamp> unreachable_since_;
  bool polling_ = true;
  Timestamp polled_at_ = 0;

  std::optional<Request> request_;
  std::optional<Status> coming_answer_;
  std::optional<Status> answer_;

  kernel::Event heartbeat_;
  kernel::Event vitals_;
  kernel::Event poll_check_;
  kernel::Event send_commit_;
  kernel::Event receive_answer_;
};

}  // namespace

std::unique_ptr<Subscriber> Client::subscribe_loop(const GroupSubscription& subscription,
                                                   std::string owner,
                                                   std::function<Duration()> excused) {
  for (const std::string& name : subscription.topics) {
    if (connection_.brokers.topics.find(name) == nullptr)
      throw Error(fmt::format("the simulated cluster has no topic '{}' to subscribe to", name));
  }
  return std::make_unique<SimulatedSubscriber>(connection_, std::move(owner), subscription,
                                               std::move(excused));
}

std::unique_ptr<Subscriber> Client::subscribe(const GroupSubscription& subscription) {
  return std::make_unique<SimulatedSubscriber>(connection_, subscription.client_id, subscription,
                                               nullptr);
}

}  // namespace weir::client
