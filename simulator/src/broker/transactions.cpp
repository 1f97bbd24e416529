#include "broker/transactions.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace weir::broker {
namespace {

// A broker's defaults: the longest transaction timeout, and how often it looks for overdue ones.
constexpr Duration longest_timeout{900'000};
constexpr Duration sweep_interval{10'000};

Status still_ending() { return Status::retry("the last transaction is still ending"); }

}  // namespace

Transactions::Holder::Holder(Transactions& coordinator, std::string transactional_id)
    : id(std::move(transactional_id)),
      write_marker(coordinator.scheduler_, &coordinator.brokers_,
                   [this, &coordinator] { coordinator.write_marker(*this); }),
      time_out(coordinator.scheduler_, &coordinator.brokers_, [this, &coordinator] {
        if (coordinator.scheduler_.now() >= times_out_at) coordinator.expire(id);
      }) {
  // Each id has a coordinator of its own, and some are slow.
  if (coordinator.scheduler_.random().one_in(8)) write_marker.slow_down(64);
}

Result<Epoch> Transactions::init(const std::string& id, Duration timeout) {
  if (timeout > longest_timeout) {
    return {
        Status::refused("transaction.timeout.ms is above the broker's transaction.max.timeout.ms")};
  }
  Holder& holder = holders_.try_emplace(id, *this, id).first->second;
  if (holder.verdict != nullptr && *holder.verdict == Verdict::open) fence(holder);
  if (holder.verdict != nullptr) return {still_ending()};
  holder.timeout = timeout;
  scheduler_.trace().note("{} gets epoch {}", id, ++holder.epoch);
  return {.value = {id, holder.epoch}};
}

Status Transactions::check(const Holder& holder, const Epoch& epoch) {
  if (epoch.number != holder.epoch) {
    return Status::fenced("a newer producer has taken '" + epoch.id +
                          "', or its transaction timed out");
  }
  if (holder.verdict != nullptr && *holder.verdict != Verdict::open) return still_ending();
  return {};
}

Result<const Verdict*> Transactions::enlist(const Epoch& epoch, Partition* partition) {
  Holder& holder = holders_.at(epoch.id);
  if (Status status = check(holder, epoch); !status.ok()) return {std::move(status)};
  if (holder.verdict == nullptr) {
    holder.verdict = &verdicts_.emplace_back(Verdict::open);
    const Timestamp overdue_at = after(scheduler_.now(), holder.timeout);
    holder.times_out_at = after(overdue_at - (overdue_at % sweep_interval.count()), sweep_interval);
    holder.time_out.post_at(holder.times_out_at, kernel::TimerKind::timeout);
  }
  if (std::ranges::count(holder.unmarked, partition) == 0) holder.unmarked.push_back(partition);
  return {.value = holder.verdict};
}

Status Transactions::end(const Epoch& epoch, Verdict verdict) {
  Holder& holder = holders_.at(epoch.id);
  Status status = check(holder, epoch);
  if (status.ok() && holder.verdict != nullptr) decide(holder, verdict);
  return status;
}

bool Transactions::expire(const std::string& id) {
  const auto found = holders_.find(id);
  if (found == holders_.end()) return false;
  Holder& holder = found->second;
  if (holder.verdict == nullptr || *holder.verdict != Verdict::open) return false;
  scheduler_.trace().note("the transaction of {} times out", id);
  fence(holder);
  return true;
}

void Transactions::fence(Holder& holder) {
  ++holder.epoch;
  decide(holder, Verdict::aborted);
}

void Transactions::decide(Holder& holder, Verdict verdict) {
  scheduler_.trace().note("the transaction of {} is {}", holder.id,
                          verdict == Verdict::committed ? "committed" : "aborted");
  *holder.verdict = verdict;
  holder.time_out.cancel_timer();
  holder.write_marker.post();
}

void Transactions::write_marker(Holder& holder) {
  std::swap(holder.unmarked[scheduler_.random().below(holder.unmarked.size())],
            holder.unmarked.back());
  if (Partition* partition = holder.unmarked.back()) {
    scheduler_.trace().note("a marker of {} reaches {}/{}", holder.id, partition->name().topic,
                            partition->name().partition);
    partition->append_marker(holder.verdict, scheduler_.now());
  } else {
    offsets_.mark(holder.verdict);
    changed_.notify();
  }
  holder.unmarked.pop_back();
  if (!holder.unmarked.empty()) {
    holder.write_marker.post();
    return;
  }
  holder.verdict = nullptr;
  changed_.notify();
}

}  // namespace weir::broker
