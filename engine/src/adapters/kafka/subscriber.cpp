#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "adapters/kafka/clients.hpp"
#include "adapters/kafka/rdkafka/client.hpp"
#include "adapters/kafka/rdkafka/error_classes.hpp"
#include "adapters/kafka/rdkafka/handles.hpp"
#include "adapters/kafka/rdkafka/offset_lists.hpp"
#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

bool means_expelled(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ||
         code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
         code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
         code == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST;
}

bool is_rebalance(const EventPtr& event) {
  return event && rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE;
}

bool is_assignment(rd_kafka_event_t* rebalance) {
  return rd_kafka_event_error(rebalance) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
}

class KafkaSubscriber final : public Subscriber {
 public:
  KafkaSubscriber(const ClientConfig& config, const GroupSubscription& subscription,
                  std::shared_ptr<LogSink> sink, const Waker& waker)
      : group_(subscription.group),
        max_poll_interval_(subscription.max_poll_interval),
        waker_(waker),
        client_(config, std::move(sink)),
        answers_(rd_kafka_queue_new(client_.get())),
        closing_events_(rd_kafka_queue_new(client_.get())),
        events_(rd_kafka_queue_get_consumer(client_.get())) {
    if (!events_) throw Error(describe("the group's name is empty"));
    std::vector<TopicPartition> topics;
    topics.reserve(subscription.topics.size());
    for (const std::string& topic : subscription.topics)
      topics.push_back({topic, RD_KAFKA_PARTITION_UA});
    const rd_kafka_resp_err_t code =
        rd_kafka_subscribe(client_.get(), to_list(topics, RD_KAFKA_OFFSET_INVALID).get());
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw Error(describe(rd_kafka_err2str(code)));
    waker.watch(events_.get());
    waker.watch(answers_.get());
  }

  ~KafkaSubscriber() override {
    Waker::unwatch(events_.get());
    Waker::unwatch(answers_.get());
  }

  std::optional<GroupChange> next_change() override {
    std::optional<GroupChange> change = read_change();
    last_poll_ = std::chrono::steady_clock::now();
    return change;
  }

  void release() override { rd_kafka_assign(client_.get(), nullptr); }

  void begin_commit(std::span<const CommittedOffset> offsets) override {
    // With its member id gone, librdkafka would commit as nobody, which an empty group accepts.
    const rd_kafka_resp_err_t code =
        is_lost() ? RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST
                  : rd_kafka_commit_queue(client_.get(), to_list(offsets).get(), answers_.get(),
                                          nullptr, nullptr);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    unsent_ = code;
    waker_.wake();
  }

  std::optional<Status> commit_answer() override {
    if (const auto code = std::exchange(unsent_, {})) return answer_of(*code, "offsets");
    const EventPtr answer(rd_kafka_queue_poll(answers_.get(), 0));
    if (!answer) return std::nullopt;
    // The answer as a whole fails only if every partition did.
    for (const auto& entry : items_of(rd_kafka_event_topic_partition_list(answer.get()))) {
      if (entry.err == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
      return answer_of(entry.err,
                       fmt::format("the offset of {}[{}]", entry.topic, entry.partition));
    }
    return answer_of(rd_kafka_event_error(answer.get()), "offsets");
  }

  // The first rebalance event that is answered after the close lets the group terminate, and
  // rd_kafka_assign() can then wait for ever (librdkafka issue 4884). So the events that were
  // waiting are answered before the close, and only one after it.
  void leave(Duration timeout) override {
    const auto give_up_at = std::chrono::steady_clock::now() + timeout;
    while (const EventPtr event{rd_kafka_queue_poll(events_.get(), 0)}) {
      if (is_rebalance(event)) is_assignment(event.get()) ? assign_nothing() : release();
    }
    // This fails only after a fatal error, which has ended the membership anyway.
    const ErrorPtr error(rd_kafka_consumer_close_queue(client_.get(), closing_events_.get()));
    // The end of a close raises no event, so it has to be polled for.
    constexpr int poll_interval_ms = 5;
    bool answered = false;
    while (!error && rd_kafka_consumer_closed(client_.get()) == 0 &&
           std::chrono::steady_clock::now() < give_up_at) {
      const EventPtr event(rd_kafka_queue_poll(events_.get(), poll_interval_ms));
      if (is_rebalance(event) && !std::exchange(answered, true)) release();
    }
  }

  // A revocation that was already waiting is never marked as lost, but the member's id goes. And
  // the broker can expel a member for a late poll before librdkafka's own timer has noticed it.
  bool is_lost() const override {
    return rd_kafka_assignment_lost(client_.get()) != 0 || client_.member_id() != member_id_ ||
           std::chrono::steady_clock::now() - last_poll_ > max_poll_interval_;
  }

 private:
  std::optional<GroupChange> read_change() {
    while (refusal_.empty()) {
      const EventPtr event(rd_kafka_queue_poll(events_.get(), 0));
      if (!event) return std::nullopt;
      if (is_rebalance(event)) return change_in(event.get());
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) note_error(event.get());
    }
    throw Error(refusal_);
  }

  GroupChange change_in(rd_kafka_event_t* event) {
    if (!is_assignment(event))
      return {.kind = is_lost() ? GroupChange::Kind::lost : GroupChange::Kind::revoked};

    // Taken now, since later it would show whatever the member has become.
    const GroupTokenPtr token(rd_kafka_consumer_group_metadata(client_.get()));
    GroupChange change{.token = {group_, rd_kafka_consumer_group_metadata_member_id(token.get()),
                                 rd_kafka_consumer_group_metadata_generation_id(token.get())}};
    // An event can wait for a poll until the member is expelled. No id would pass every check.
    if (change.token.member_id.empty()) change.token.member_id = "expelled";
    member_id_ = change.token.member_id;
    for (const auto& entry : items_of(rd_kafka_event_topic_partition_list(event)))
      change.partitions.push_back({entry.topic, entry.partition});
    assign_nothing();
    return change;
  }

  // Other clients do the reading. An assignment must be answered with a list, even an empty one.
  void assign_nothing() {
    rd_kafka_assign(client_.get(), PartitionListPtr(rd_kafka_topic_partition_list_new(0)).get());
  }

  Status answer_of(rd_kafka_resp_err_t code, std::string_view subject) const {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return client_.explain({});
    Status status =
        request_failure(code, fmt::format("cannot commit {}: {}", subject, rd_kafka_err2str(code)));
    if (is_missing_partition(code)) status.outcome = Outcome::refused;
    if (means_expelled(code)) status.outcome = Outcome::fenced;
    return client_.explain(std::move(status));
  }

  void note_error(rd_kafka_event_t* event) {
    std::string message = describe(rd_kafka_event_error_string(event));
    if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL) {
      message +=
          ".\nAnother kind of client, such as Kafka Streams, is still a member. Stop it, and wait "
          "for its session to time out.";
    }
    if (rd_kafka_event_error_is_fatal(event) != 0 || is_permanent(rd_kafka_event_error(event))) {
      refusal_ = std::move(message);
    } else {
      client_.warn(message);
    }
  }

  std::string describe(std::string_view cause) const {
    return fmt::format("in the group '{}': {}", group_, cause);
  }

  const std::string group_;
  const Duration max_poll_interval_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  const Waker& waker_;
  Client client_;
  QueuePtr answers_;
  // Once the member is leaving, `events_` forwards to this.
  QueuePtr closing_events_;
  QueuePtr events_;
  std::optional<rd_kafka_resp_err_t> unsent_;
  // As of the last assignment.
  std::string member_id_;
  std::string refusal_;
};

}  // namespace

std::unique_ptr<Subscriber> subscribe(const KafkaSettings& settings,
                                      const GroupSubscription& subscription,
                                      std::shared_ptr<LogSink> sink, const Waker& waker) {
  return std::make_unique<KafkaSubscriber>(subscriber_config(settings, subscription), subscription,
                                           std::move(sink), waker);
}

}  // namespace weir::kafka
