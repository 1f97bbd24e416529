#include "adapters/kafka/group_member.hpp"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "adapters/kafka/rdkafka/client.hpp"
#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/error_classes.hpp"
#include "adapters/kafka/rdkafka/group_leaver.hpp"
#include "adapters/kafka/rdkafka/handles.hpp"
#include "adapters/kafka/rdkafka/offset_lists.hpp"
#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

constexpr Duration group_patience{2'000};
constexpr int poll_interval_ms = 1'000;

class KafkaGroupMember final : public GroupMember {
 public:
  KafkaGroupMember(const ClientConfig& config, const GroupOptions& options,
                   std::shared_ptr<LogSink> sink, const Waker& waker)
      : group_(options.group),
        waker_(waker),
        client_(config, std::move(sink)),
        closing_events_(rd_kafka_queue_new(client_.get())),
        events_(rd_kafka_queue_get_consumer(client_.get())) {
    if (!events_) throw Error(describe("the group's name is empty"));
    const TopicPartition election{options.election_topic, RD_KAFKA_PARTITION_UA};
    const rd_kafka_resp_err_t code =
        rd_kafka_subscribe(client_.get(), to_list({&election, 1}, RD_KAFKA_OFFSET_INVALID).get());
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw Error(describe(rd_kafka_err2str(code)));
    poller_ = std::thread([this] { serve_events(); });
  }

  ~KafkaGroupMember() override {
    stopping_ = true;
    rd_kafka_queue_yield(events_.get());
    poller_.join();
  }

  KafkaGroupMember(const KafkaGroupMember&) = delete;
  KafkaGroupMember& operator=(const KafkaGroupMember&) = delete;

  GroupView view() override {
    const std::scoped_lock lock(mutex_);
    if (!refusal_.empty()) throw Error(refusal_);
    return view_;
  }

  Status leave() override {
    std::unique_lock lock(mutex_);
    leaving_ = true;
    view_.leader = false;
    rd_kafka_queue_yield(events_.get());
    if (left_changed_.wait_for(lock, group_patience, [this] { return left_; })) return {};
    return client_.explain(Status::retry("the group's coordinator has not answered"));
  }

 private:
  void serve_events() {
    while (!stopping_ && !leaving_) serve_one_event();
    const auto is_stopping = [this]() -> bool { return stopping_; };
    if (stopping_ || !leave_group(client_.get(), events_.get(), closing_events_.get(), is_stopping))
      return;
    const std::scoped_lock lock(mutex_);
    left_ = true;
    left_changed_.notify_all();
  }

  void serve_one_event() {
    const EventPtr event(rd_kafka_queue_poll(events_.get(), poll_interval_ms));
    if (!event) return;
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) {
      note_error(event.get());
    } else if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) {
      if (rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        complete_rebalance(!items_of(rd_kafka_event_topic_partition_list(event.get())).empty());
      } else {
        begin_rebalance();
      }
    }
  }

  void begin_rebalance() {
    {
      const std::scoped_lock lock(mutex_);
      view_.leader = false;
    }
    // Only now may the group go on to elect another leader.
    rd_kafka_assign(client_.get(), nullptr);
    waker_.wake();
  }

  void complete_rebalance(bool elected) {
    std::string member_id = client_.member_id();
    // Being assigned the partition is all that counts; taking none up keeps it from being fetched.
    rd_kafka_assign(client_.get(), PartitionListPtr(rd_kafka_topic_partition_list_new(0)).get());

    const std::scoped_lock lock(mutex_);
    if (leaving_) return;
    view_ = {
        .generation = view_.generation + 1, .member_id = std::move(member_id), .leader = elected};
    waker_.wake();
  }

  void note_error(rd_kafka_event_t* event) {
    std::string message = describe(rd_kafka_event_error_string(event));
    if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL) {
      message +=
          ".\nAnother kind of client, such as Kafka Streams, is still a member. Stop it, and wait "
          "for its session to time out.";
    }
    if (rd_kafka_event_error_is_fatal(event) == 0 && !is_permanent(rd_kafka_event_error(event))) {
      client_.warn(message);
      return;
    }
    const std::scoped_lock lock(mutex_);
    refusal_ = std::move(message);
    waker_.wake();
  }

  std::string describe(std::string_view cause) const {
    return fmt::format("cannot join the group '{}': {}", group_, cause);
  }

  const std::string group_;
  const Waker& waker_;
  Client client_;
  // Once the member is leaving, `events_` forwards to this.
  QueuePtr closing_events_;
  QueuePtr events_;

  std::mutex mutex_;
  GroupView view_;
  std::string refusal_;
  bool left_ = false;
  std::condition_variable left_changed_;

  std::atomic<bool> leaving_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread poller_;
};

}  // namespace

std::unique_ptr<GroupMember> join_group(const KafkaSettings& settings, const GroupOptions& options,
                                        std::shared_ptr<LogSink> sink, const Waker& waker) {
  return std::make_unique<KafkaGroupMember>(member_config(settings, options), options,
                                            std::move(sink), waker);
}

}  // namespace weir::kafka
