#include <fmt/format.h>
#include <fmt/ranges.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "adapters/kafka/clients.hpp"
#include "adapters/kafka/deliveries.hpp"
#include "adapters/kafka/rdkafka/client.hpp"
#include "adapters/kafka/rdkafka/config.hpp"
#include "adapters/kafka/rdkafka/error_classes.hpp"
#include "adapters/kafka/rdkafka/handles.hpp"
#include "adapters/kafka/rdkafka/offset_lists.hpp"
#include "adapters/kafka/rdkafka/record_codec.hpp"
#include "base/call_thread.hpp"
#include "base/record.hpp"
#include "base/status.hpp"

namespace weir::kafka {
namespace {

// A repeated call takes up where the last one stopped, so this is enough on the slowest link.
constexpr Duration call_timeout{1'000};
constexpr int call_timeout_ms = call_timeout.count();
// Reports of purged records need no broker, only a turn of librdkafka's threads.
constexpr int purge_timeout_ms = 100;
// Long enough for a healthy broker to take a batch.
constexpr int full_queue_wait_ms = 20;

struct GroupOffsets {
  GroupToken token;
  std::vector<CommittedOffset> offsets;

  bool operator==(const GroupOffsets&) const = default;
};

// Blocks until the broker answers or the transaction's time is up. A shorter timeout would fail
// the transaction instead of letting the call be resumed.
Status add_to_transaction(const Client& client, const GroupOffsets& request) {
  const auto& [group, member_id, generation] = request.token;
  const GroupTokenPtr token(rd_kafka_consumer_group_metadata_new_with_genid(
      group.c_str(), generation, member_id.c_str(), nullptr));
  const ErrorPtr error(rd_kafka_send_offsets_to_transaction(
      client.get(), to_list(request.offsets).get(), token.get(), -1));
  return transaction_status(error.get());
}

// Empty if the record can be sent as it is.
std::string_view flaw_of(std::int32_t partition, const RecordView& record) {
  // librdkafka would choose a partition itself.
  if (partition < 0) return "the partition is negative";
  if (record.timestamp < 0) return "the timestamp is negative";
  const auto is_marker = [](const Header& header) { return header.name == zero_timestamp_header; };
  if (std::ranges::any_of(record.headers, is_marker)) return "the header weir.zero is reserved";
  return {};
}

class KafkaProducer final : public Producer {
 public:
  KafkaProducer(ClientConfig config, const ProducerOptions& options, std::shared_ptr<LogSink> sink)
      : config_(std::move(config)),
        transactional_(options.transactional),
        transaction_timeout_(options.transaction_timeout),
        sink_(std::move(sink)) {
    connect();
  }

  ~KafkaProducer() override {
    // A detached call may keep the client alive, and it must not go on sending meanwhile.
    rd_kafka_purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
  }

  Status init() override {
    if (!failure_.ok() || !transactional_ || initialised_) return failure_;
    // Without a connection, librdkafka would put off its search for the coordinator by 500 ms.
    if (!await_connection()) return settle(Status::retry("no broker has answered"));
    Status status = settle(rd_kafka_init_transactions(client_->get(), call_timeout_ms));
    initialised_ = status.ok();
    return status;
  }

  TopicHandle topic(const std::string& name) override {
    auto found = std::ranges::find(topics_, name, &Topic::name);
    if (found == topics_.end()) found = topics_.insert(found, {name, open_topic(name)});
    return static_cast<TopicHandle>(found - topics_.begin());
  }

  Status send(TopicHandle handle, std::int32_t partition, const RecordView& record) override {
    if (!in_transaction_ || !failure_.ok() || deliveries_->failed()) {
      if (Status status = begin_work(); !status.ok()) return status;
    }
    // A flush that has ended says nothing of this record.
    if (flush_call_.valid()) flush_call_ = {};
    const Topic& target = topics_.at(static_cast<std::size_t>(handle));
    const auto describe = [&](std::string_view cause) {
      return fmt::format("cannot write to {}[{}]: {}", target.name, partition, cause);
    };
    if (!target.handle) return Status::refused(describe("the topic's name is invalid"));
    if (const std::string_view flaw = flaw_of(partition, record); !flaw.empty()) {
      return Status::refused(describe(flaw));
    }

    const auto enqueue = [&] {
      return encoder_.enqueue(client_->get(), target.handle.get(), partition, record,
                              deliveries_->opaque_for(handle, partition));
    };
    ErrorPtr error = enqueue();
    if (error && blocking_ && rd_kafka_error_code(error.get()) == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      await_room();
      error = enqueue();
    }
    if (!error) return {};
    const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      return client_->explain(Status::retry(describe("the send queue is full")));
    }
    if (rd_kafka_error_is_fatal(error.get()) != 0 || code == RD_KAFKA_RESP_ERR__STATE) {
      Status cause = background_failure();
      return settle(cause.ok() ? transaction_status(error.get()) : std::move(cause));
    }
    return Status::refused(describe(rd_kafka_err2str(code)));
  }

  Status flush() override {
    if (!failure_.ok()) return failure_;
    // Records linger unless a thread waits for them.
    const bool drained = (!flush_call_.valid() && rd_kafka_outq_len(client_->get()) == 0) ||
                         make_call(flush_call_, [client = client_] {
                           return rd_kafka_flush(client->get(), call_timeout_ms);
                         }) == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (deliveries_->failed() || is_dead()) return settle(background_failure());
    if (drained) return {};
    return settle(Status::retry(
        fmt::format("{} records are not acknowledged yet", rd_kafka_outq_len(client_->get()))));
  }

  std::optional<Offset> acknowledged_end(TopicHandle handle, std::int32_t partition) override {
    return deliveries_->acknowledged_end(handle, partition);
  }

  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    if (!transactional_) return Status::refused("only a transactional producer can send offsets");
    if (Status status = begin_work(); !status.ok()) return status;
    if (Status status = check_committable(offsets); !status.ok()) return status;

    GroupOffsets request{token, {offsets.begin(), offsets.end()}};
    if (unsent_offsets_ != request) {
      if (Status status = finish_sending_offsets(); !status.ok()) return status;
      unsent_offsets_ = std::move(request);
    }
    return finish_sending_offsets();
  }

  Status commit() override {
    if (!failure_.ok()) return failure_;
    if (!commit_call_.valid()) {
      if (Status status = finish_sending_offsets(); !status.ok()) return status;
      // librdkafka would flush too, but only the delivery reports say which record failed and why.
      if (Status status = flush(); !status.ok() || !in_transaction_) return status;
    }
    Status status =
        settle(make_call(commit_call_, [client = client_] {
                 return transaction_status(
                     ErrorPtr(rd_kafka_commit_transaction(client->get(), call_timeout_ms)).get());
               }).value_or(Status::retry("the commit is not acknowledged yet")));
    if (status.ok()) in_transaction_ = false;
    return status;
  }

  Status abort() override {
    if (failure_.outcome == Outcome::fenced) return failure_;
    if (is_dead()) return settle(background_failure());
    if (!transactional_) {
      drop_unacknowledged();
    } else if (Status status = abort_transaction(); !status.ok()) {
      return status;
    }
    deliveries_->forget_failures();
    failure_ = {};
    return {};
  }

  void set_blocking(bool blocking) override { blocking_ = blocking; }

 private:
  struct Topic {
    std::string name;
    // Null if librdkafka rejected the name.
    TopicPtr handle;
  };

  // For a call that has a timeout of its own. Nothing if it goes on in the background, as
  // `pending`.
  template <class Call>
  std::optional<std::invoke_result_t<Call>> make_call(
      std::future<std::invoke_result_t<Call>>& pending, Call call) {
    if (!pending.valid()) {
      if (blocking_) return call();
      pending = call_thread_.run(std::move(call));
    }
    if (!blocking_ && pending.wait_for(Duration(0)) != std::future_status::ready)
      return std::nullopt;
    return pending.get();
  }

  void connect() {
    auto deliveries = std::make_shared<Deliveries>();
    if (deliveries_) deliveries->copy_ends_of(*deliveries_);
    auto client = std::make_shared<Client>(
        config_, sink_,
        Client::DeliveryHandlers{
            Deliveries::note_acknowledged,
            [deliveries](rd_kafka_event_t* reports) { deliveries->note_failures(reports); }});
    for (Topic& known : topics_) known.handle.reset();
    deliveries_ = std::move(deliveries);
    client_ = std::move(client);
    for (Topic& known : topics_) known.handle = open_topic(known.name);
  }

  TopicPtr open_topic(const std::string& name) const {
    return TopicPtr(rd_kafka_topic_new(client_->get(), name.c_str(), nullptr));
  }

  bool await_connection() const {
    // In slices, because this call can miss its wake-up and sit out its whole timeout.
    constexpr int slice_ms = 10;
    for (int waited_ms = 0; waited_ms < call_timeout_ms; waited_ms += slice_ms) {
      if (char* const cluster_id = rd_kafka_clusterid(client_->get(), slice_ms)) {
        rd_kafka_mem_free(client_->get(), cluster_id);
        return true;
      }
    }
    return false;
  }

  // For half of the queue, since sending beside the thread that frees records contends for locks.
  void await_room() const {
    const int half = rd_kafka_outq_len(client_->get()) / 2;
    // A flush also ends the lingering of batches that are not full.
    for (int waited_ms = 0;
         waited_ms < full_queue_wait_ms && rd_kafka_outq_len(client_->get()) > half; ++waited_ms)
      rd_kafka_flush(client_->get(), 1);
  }

  bool is_dead() const {
    return rd_kafka_fatal_error(client_->get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  // Remembers an answer that every later call has to repeat.
  Status settle(Status status) {
    status = client_->explain(std::move(status));
    if (!status.ok() && status.outcome != Outcome::retry) failure_ = status;
    return status;
  }

  Status settle(rd_kafka_error_t* error) {
    return settle(transaction_status(ErrorPtr(error).get()));
  }

  Status begin_work() {
    if (!failure_.ok()) return failure_;
    if (deliveries_->failed()) return settle(background_failure());
    if (!transactional_ || in_transaction_) return {};
    if (!initialised_) return Status::refused("the producer was used before init() succeeded");
    if (rd_kafka_error_t* error = rd_kafka_begin_transaction(client_->get())) return settle(error);
    in_transaction_ = true;
    return {};
  }

  // What went wrong on librdkafka's threads; ok if nothing did.
  Status background_failure() const {
    std::array<char, error_text_size> why{};
    const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_->get(), why.data(), why.size());
    if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR) return producer_death(fatal, why.data());

    Status delivery = deliveries_->failures().cause;
    if (delivery.outcome == Outcome::refused || !in_transaction_) return delivery;
    // Records purged from a failed transaction do not say why it failed. Beginning another cannot
    // succeed while this one is open, and answers with that cause.
    const ErrorPtr cause(rd_kafka_begin_transaction(client_->get()));
    if (rd_kafka_error_txn_requires_abort(cause.get()) == 0) return delivery;
    return explain_transaction(cause.get());
  }

  // librdkafka does not say which topic is denied or gone, but its records are among the purged.
  Status explain_transaction(const rd_kafka_error_t* error) const {
    Status status = transaction_status(error);
    const rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    if (code != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED && !is_missing_partition(code)) {
      return status;
    }
    rd_kafka_flush(client_->get(), purge_timeout_ms);
    if (const auto topics = deliveries_->failures().topics; !topics.empty()) {
      status.message =
          fmt::format("cannot write to {}: {}", fmt::join(topics, " or "), status.message);
    }
    return status;
  }

  // If the group's coordinator dies meanwhile, the call can go on for ever, though the brokers have
  // long aborted the transaction. Nothing else can be called beside it, so the producer is lost.
  Status await_offsets_call() {
    if (offsets_call_.wait_for(blocking_ ? call_timeout : Duration(0)) == std::future_status::ready)
      return {};
    if (std::chrono::steady_clock::now() - offsets_called_at_ > transaction_timeout_)
      return settle(
          Status::fenced("its offsets were not acknowledged within transaction.timeout.ms"));
    return settle(Status::retry("the offsets are not acknowledged yet"));
  }

  Status finish_sending_offsets() {
    if (!unsent_offsets_) return {};
    if (!offsets_call_.valid()) {
      offsets_called_at_ = std::chrono::steady_clock::now();
      offsets_call_ = call_thread_.run([client = client_, request = *unsent_offsets_] {
        return add_to_transaction(*client, request);
      });
    }
    if (Status waiting = await_offsets_call(); !waiting.ok()) return waiting;
    Status status = offsets_call_.get();
    // The call also fails for a record that failed before it, and cannot say which.
    if (status.outcome == Outcome::refused) {
      if (Status cause = background_failure(); cause.outcome == Outcome::refused)
        status = std::move(cause);
    }
    status = settle(std::move(status));
    if (status.outcome != Outcome::retry) unsent_offsets_.reset();
    return status;
  }

  Status abort_transaction() {
    if (!in_transaction_) return {};
    // librdkafka runs one transactional call at a time.
    if (Status waiting = offsets_call_.valid() ? await_offsets_call() : Status(); !waiting.ok())
      return waiting;
    offsets_call_ = {};
    unsent_offsets_.reset();

    Status status = transaction_status(
        ErrorPtr(rd_kafka_abort_transaction(client_->get(), call_timeout_ms)).get());
    // An abort that fails leaves nothing to try but a new producer, whose init() ends the matter.
    if (status.outcome == Outcome::abortable) status.outcome = Outcome::fenced;
    if (status.ok()) in_transaction_ = false;
    return settle(std::move(status));
  }

  // Purged records leave gaps in the sequence numbers, which only a transaction's abort fixes. So
  // this starts over with a new client, once the records in flight have had time to land.
  void drop_unacknowledged() {
    if (rd_kafka_outq_len(client_->get()) == 0 && !deliveries_->failed()) return;
    rd_kafka_purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
    rd_kafka_flush(client_->get(), call_timeout_ms);
    connect();
  }

  const ClientConfig config_;
  const bool transactional_;
  const Duration transaction_timeout_;
  const std::shared_ptr<LogSink> sink_;
  std::shared_ptr<Deliveries> deliveries_;
  std::shared_ptr<Client> client_;
  std::vector<Topic> topics_;
  RecordEncoder encoder_;
  CallThread call_thread_;

  bool blocking_ = true;
  bool initialised_ = false;
  bool in_transaction_ = false;
  // The answer to every call until abort().
  Status failure_;
  std::optional<GroupOffsets> unsent_offsets_;
  std::future<rd_kafka_resp_err_t> flush_call_;
  std::future<Status> commit_call_;
  std::future<Status> offsets_call_;
  std::chrono::steady_clock::time_point offsets_called_at_;
};

}  // namespace

std::unique_ptr<Producer> make_producer(const KafkaSettings& settings,
                                        const ProducerOptions& options,
                                        std::shared_ptr<LogSink> sink) {
  return std::make_unique<KafkaProducer>(producer_config(settings, options), options,
                                         std::move(sink));
}

}  // namespace weir::kafka
