#include "loops/loops.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace weir::loops {
namespace {

// For what follows a timeout: the broker's sweep, a rebalance, a poll that had overrun.
constexpr Duration quiet_period = std::chrono::minutes(5);

// How long a loop may reread a message, as one does that delays it until it is due.
constexpr Duration longest_rereading = std::chrono::hours(1);
constexpr const char* keeps_polling = "the loops never come to rest: they keep polling messages";
// For each instance, and a second apart: more than a dead member's session lasts by default.
constexpr std::size_t most_deaths = 300;

}  // namespace

// The test's own thread, as a process. No fault is injected into it.
class Loops::Caller final : public LoopProcess::Thread {
 public:
  Caller(Loops& loops, const std::string& name)
      : process(detail::Access::make_unique<plain::Process>(
            std::make_unique<LoopProcess>(loops.world_, loops.activity_, name, *this))),
        loops_(loops) {}

  void block() override {
    for (woken_ = false; !woken_;) {
      if (!loops_.world_.scheduler().run_one()) loops_.run_next_timer(never);
    }
  }
  void go_on() override { woken_ = true; }

  std::unique_ptr<plain::Process> process;

 private:
  Loops& loops_;
  bool woken_ = false;
};

Loops::Loops(world::World& world) : world_(world) { world.attach(*this); }

Loops::~Loops() = default;

void Loops::start(const std::string& service, Loop loop) {
  if (service.empty() || !loop) throw Error("a service needs a name and a loop");
  const auto known = std::ranges::find(services_, service, &Service::name);
  Service& own = known != services_.end()
                     ? *known
                     : services_.emplace_back(Service{service, services_.size()});
  own.hosts.push_back(std::make_unique<LoopHost>(world_, activity_, own, std::move(loop)));
  hosts_.push_back(own.hosts.back().get());
}

plain::Process& Loops::connect() {
  const std::string name = fmt::format("test-{}", callers_.size());
  return *callers_.emplace_back(std::make_unique<Caller>(*this, name))->process;
}

std::string Loops::objection_to(const faults::Fault& fault) const {
  const faults::FaultType& type = fault.type();
  if (!type.is(faults::trait::for_loops) || type.target == faults::Target::search)
    return fmt::format("poll loops have no fault '{}'", type.name);
  if (fault.period.count() < 0 || fault.after.value_or(0) < 0)
    return "a fault's period and count of calls cannot be negative";
  const bool lasts_for_ever =
      fault.period == Duration::max() && type.target == faults::Target::process;
  if (fault.period > faults::longest_loop_fault && !lasts_for_ever)
    return "a fault lasts up to a year; a crash, stop, pause or disconnect, for ever too";
  const bool exists = fault.application < services_.size() && fault.instance >= 0 &&
                      fault.instance < std::ssize(services_[fault.application].hosts);
  if (exists || fault.hits_cluster_now()) return {};
  return fmt::format("there is no instance {}", fault.instance);
}

void Loops::inject(const faults::Fault& fault) {
  services_[fault.application].hosts[static_cast<std::size_t>(fault.instance)]->inject(fault);
}

std::vector<faults::Fault> Loops::disarm() {
  std::vector<faults::Fault> all;
  for (LoopHost* host : hosts_) std::ranges::copy(host->disarm(), std::back_inserter(all));
  return all;
}

void Loops::on_cluster_fault(const faults::Fault& fault) {
  if (!fault.type().takes(faults::field::period)) return;
  activity_.stay_faulty_until(world_.brokers().down_until());
  for (LoopHost* host : hosts_) host->notice_outage();
}

// Enough for each instance to read everything many times over, a message at a time.
std::int64_t Loops::most_batches() const {
  const auto messages = static_cast<std::int64_t>(world_.brokers().topics.records_written());
  return activity_.batches + 2'000 + (20 * messages * std::ssize(hosts_));
}

void Loops::after_turn() {
  if (activity_.batches > batch_limit_) throw world::Livelock(keeps_polling);
}

bool Loops::run_next_timer(Timestamp limit) {
  const std::optional<Timestamp> next = world_.scheduler().next_timer();
  if (!next || *next > limit) return false;
  world_.scheduler().move_clock_to(*next);
  return true;
}

void Loops::rest() {
  activity_.stay_faulty_until(world_.now());
  std::int64_t batch_limit = 0;
  std::size_t error_limit = 0;
  do {
    // While a fault lasts, a loop may poll and die as often as it likes.
    if (world_.now() <= activity_.faulty_until) {
      batch_limit = most_batches();
      error_limit = activity_.errors.size() + (most_deaths * hosts_.size());
    }
    world_.settle();
    if (activity_.errors.size() > error_limit)
      throw world::Livelock("a loop dies again and again: " + activity_.errors.back());
    if (activity_.batches > batch_limit &&
        world_.now() > after(activity_.faulty_until, longest_rereading))
      throw world::Livelock(keeps_polling);
  } while (run_next_timer(after(activity_.busy_until, activity_.longest_timeout + quiet_period)));
}

void Loops::finish() {
  disarm();
  rest();
  world_.trace().tell("all is at rest, and the loops are asked to stop");
  for (LoopHost* host : hosts_) host->stay_away_until(never);
  rest();
  for (const LoopHost* host : hosts_) {
    if (!host->running()) continue;
    throw world::Livelock(fmt::format(
        "{} does not end when it is asked to: its loop has to look at Process::stopping()",
        host->name()));
  }
}

}  // namespace weir::loops
