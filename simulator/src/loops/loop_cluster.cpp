#include "loops/loop_cluster.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace weir::loops {
namespace {

using Kind = plain::Fault::Kind;

// For what follows a timeout: the broker's sweep, a rebalance, a poll that had overrun.
constexpr Duration quiet_period = std::chrono::minutes(5);

// A loop may poll a message again and again until that is due.
constexpr Duration longest_rereading = std::chrono::hours(1);
constexpr std::string_view keeps_polling =
    "the loops never come to rest: they keep polling messages";
// For each instance, and a second apart: more than a dead member's session lasts by default.
constexpr std::size_t most_deaths = 300;

}  // namespace

class LoopCluster::Visitor final : public LoopProcess::Thread {
 public:
  Visitor(LoopCluster& cluster, const std::string& name)
      : cluster_(cluster),
        process(detail::Access::make<plain::Process>(
            std::make_unique<LoopProcess>(cluster.site_, name, *this))) {}

  void block() override {
    for (woken_ = false; !woken_;) {
      if (!cluster_.site_.scheduler.run_one()) cluster_.run_next_timer(never);
    }
  }
  void go_on() override { woken_ = true; }
  void reach(std::string_view /*call*/) override {}
  bool may_doze() const override { return false; }
  std::optional<faults::Fault> spring(faults::Fault::Kind /*kind*/,
                                      std::optional<std::string_view> /*producer*/) override {
    return std::nullopt;
  }

 private:
  LoopCluster& cluster_;
  bool woken_ = false;

 public:
  plain::Process process;
};

LoopCluster::LoopCluster(const std::map<std::string, std::int32_t>& partitions,
                         Duration offset_retention, std::uint64_t seed,
                         kernel::Trace::Readers readers)
    : site_(seed, std::move(readers)), input_(site_.broker, {}) {
  if (offset_retention.count() <= 0) throw Error("the offset retention must be above 0");
  site_.broker.offsets.set_retention(offset_retention);
  for (const auto& [name, count] : partitions) {
    const Status made = site_.broker.topics.create(broker::test_topic(name, count));
    if (!made.ok()) throw Error(fmt::format("topic '{}' cannot be made: {}", name, made.message));
  }
}

LoopCluster::~LoopCluster() = default;

int LoopCluster::start(const std::string& service, Loop loop) {
  if (service.empty() || !loop) throw Error("a service needs a name and a loop");
  const auto number = std::ranges::count(hosts_, service, &LoopHost::service);
  hosts_.push_back(std::make_unique<LoopHost>(
      site_, service, fmt::format("{}-{}", service, number), std::move(loop),
      [this](const plain::Fault& fault) { strike(fault); }));
  return static_cast<int>(hosts_.size()) - 1;
}

plain::Process& LoopCluster::connect() {
  const std::string name = fmt::format("test-{}", visitors_.size());
  return visitors_.emplace_back(std::make_unique<Visitor>(*this, name))->process;
}

void LoopCluster::produce(std::span<const InputRecord> records, bool aborted) {
  for (const InputRecord& record : records) {
    if (site_.broker.topics.find(record.topic) == nullptr)
      throw world::InvalidStep(
          fmt::format("the simulated cluster has no topic '{}'", record.topic));
  }
  if (aborted) {
    site_.scheduler.trace().tell("a producer aborts {} messages", records.size());
    input_.append_aborted(records);
    return;
  }
  for (const InputRecord& record : records) {
    const broker::Partition& log = input_.append(record);
    site_.scheduler.trace().tell("{}/{} gets {:.60} = {:.60}, at offset {}", record.topic,
                                 log.name().partition, record.key.value_or("null"),
                                 record.value.value_or("null"), log.high_watermark() - 1);
  }
}

void LoopCluster::inject(const plain::Fault& fault) {
  if (fault.period.count() < 0 || fault.after.value_or(0) < 0)
    throw world::InvalidStep("a fault's period and count of calls cannot be negative");
  const bool can_last = fault.kind == Kind::crash || fault.kind == Kind::stop ||
                        fault.kind == Kind::pause || fault.kind == Kind::disconnect;
  if (fault.period > std::chrono::years(1) && !(can_last && fault.period == plain::Fault::forever))
    throw world::InvalidStep(
        "a fault lasts up to a year; a crash, stop, pause or disconnect, for ever too");
  if (!fault.after && (fault.kind == Kind::outage || fault.kind == Kind::rebalance)) {
    strike(fault);
    return;
  }
  if (fault.instance < 0 || fault.instance >= std::ssize(hosts_))
    throw world::InvalidStep(fmt::format("there is no instance {}", fault.instance));
  hosts_[static_cast<std::size_t>(fault.instance)]->inject(fault);
}

void LoopCluster::strike(const plain::Fault& fault) {
  ++site_.struck.at(index_of(fault.kind));
  kernel::Trace& trace = site_.scheduler.trace();
  if (fault.kind == Kind::outage) {
    site_.broker.go_down(fault.period);
    site_.stay_faulty_until(site_.broker.down_until());
    for (const auto& host : hosts_) host->notice_outage();
  } else if (fault.kind == Kind::rebalance) {
    trace.tell("every group rebalances");
    for (const std::string& group : site_.groups) site_.broker.group(group).rebalance();
  } else {
    const std::string& service = hosts_.at(static_cast<std::size_t>(fault.instance))->service();
    trace.tell("all of {} is asked to stop, for {} ms", service, fault.period.count());
    for (const auto& host : hosts_) {
      if (host->service() == service)
        host->stay_away_until(after(site_.scheduler.now(), fault.period));
    }
  }
}

// Enough for each instance to read everything many times over, a message at a time.
std::int64_t LoopCluster::most_batches() const {
  const auto messages = static_cast<std::int64_t>(site_.broker.topics.records_written());
  return site_.batches + 2'000 + (20 * messages * std::ssize(hosts_));
}

void LoopCluster::run_ready() {
  for (const std::int64_t limit = most_batches(); site_.scheduler.run_one();) {
    if (site_.batches > limit) throw NeverRests(std::string(keeps_polling));
  }
}

bool LoopCluster::run_next_timer(Timestamp limit) {
  const std::optional<Timestamp> next = site_.scheduler.next_timer();
  if (!next || *next > limit) return false;
  site_.scheduler.move_clock_to(*next);
  return true;
}

void LoopCluster::advance(Duration period) {
  if (period.count() < 0) throw world::InvalidStep("the clock cannot go back");
  if (period.count() > 0) site_.scheduler.trace().tell("{} ms pass", period.count());
  const Timestamp end = after(site_.scheduler.now(), period);
  do {
    run_ready();
  } while (run_next_timer(end));
  site_.scheduler.move_clock_to(end);
}

void LoopCluster::rest() {
  site_.stay_faulty_until(site_.scheduler.now());
  std::int64_t batch_limit = 0;
  std::size_t error_limit = 0;
  do {
    const Timestamp now = site_.scheduler.now();
    // While a fault lasts, a loop has every excuse.
    if (now <= site_.faulty_until) {
      batch_limit = most_batches();
      error_limit = site_.errors.size() + (most_deaths * hosts_.size());
    }
    run_ready();
    if (site_.errors.size() > error_limit)
      throw NeverRests("a loop dies again and again: " + site_.errors.back());
    if (site_.batches > batch_limit && now > after(site_.faulty_until, longest_rereading))
      throw NeverRests(std::string(keeps_polling));
  } while (run_next_timer(after(site_.busy_until, site_.longest_timeout + quiet_period)));
}

void LoopCluster::finish() {
  for (const auto& host : hosts_) host->disarm();
  rest();
  site_.scheduler.trace().tell("all is at rest, and the loops are asked to stop");
  for (const auto& host : hosts_) host->stay_away_until(never);
  rest();
  for (const auto& host : hosts_) {
    if (!host->running()) continue;
    throw NeverRests(
        fmt::format("{} does not end when it is asked to: its loop has to look at "
                    "Process::stopping()",
                    host->name()));
  }
}

std::vector<plain::Message> LoopCluster::messages(const std::string& name) const {
  const broker::Topic* topic = site_.broker.topics.find(name);
  if (topic == nullptr) throw Error(fmt::format("the simulated cluster has no topic '{}'", name));
  std::map<std::uint64_t, plain::Message> written;
  for (const broker::Partition& log : topic->partitions) {
    for (Offset offset = log.start(); offset < log.last_stable_offset(); ++offset) {
      const broker::LogEntry& entry = log.at(offset);
      if (!entry.committed()) continue;
      const auto& [key, value, timestamp, headers] = entry.record;
      written[entry.written_as] = {name,      key,     value, log.name().partition,
                                   timestamp, headers, offset};
    }
  }
  std::vector<plain::Message> messages;
  messages.reserve(written.size());
  for (auto& [place, message] : written) messages.push_back(std::move(message));
  return messages;
}

}  // namespace weir::loops
