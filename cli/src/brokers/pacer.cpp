#include "brokers/pacer.hpp"

#include <algorithm>
#include <utility>

#include "brokers/renamed_log.hpp"
#include "runtime/instance.hpp"
#include "state/join_buffer.hpp"

namespace weir::cli {
namespace {

// It spares the parent some asking, and decides nothing.
constexpr Duration time_to_come_to_rest{50};

void add_entries(const StateStore& store, std::int32_t partition,
                 std::vector<StoreEntry>& entries) {
  for (Record& record : store.entries()) {
    StoreEntry& entry = entries.emplace_back(StoreEntry{
        std::move(record.key), std::move(record.value), record.timestamp, {}, partition});
    if (entry.key && store.spec().kind == StoreKind::join_buffer)
      entry.key = Bytes(JoinBuffer::record_key(*entry.key));
    entry.headers.reserve(record.headers.size());
    for (const Header& header : record.headers)
      entry.headers.emplace_back(header.name, header.value);
  }
}

void add_tasks(const Instance& instance, std::optional<StoreId> wanted, Standing& standing) {
  for (const OwnedTask* owned : instance.tasks()) {
    if (!owned->running()) continue;
    standing.running.push_back(owned->tenure());
    standing.needs_commit = standing.needs_commit || owned->needs_commit();
    standing.waits = standing.waits || owned->waits_for_input();
    // Those that are held are overdue, and would have the clock creep on.
    if (const auto alarm = owned->task().next_alarm(owned->holds_timers() ? no_timestamp : never))
      standing.next_alarm = std::min(standing.next_alarm, alarm->due);
    for (const auto& store : owned->task().stores()) {
      if (store->id() == wanted)
        add_entries(*store, owned->tenure().task.partition, standing.entries);
    }
  }
}

void add_global_store(const GlobalStores* globals, StoreId store, Standing& standing) {
  if (globals == nullptr) return;
  const auto locked = globals->shelf(store).lock();
  if (globals->ready()) add_entries(globals->rows(store), 0, standing.entries);
}

}  // namespace

Pacer::Pacer(const Graph& graph, std::string prefix, Channel& parent,
             const std::function<void()>& stop)
    : graph_(graph),
      prefix_(std::move(prefix)),
      parent_(parent),
      stop_(stop),
      tripwire_(parent, stop) {}

Ports Pacer::equip(std::size_t strand, const Ports& real) {
  const std::scoped_lock lock(mutex_);
  const PacedStrand& paced = strands_.emplace_back(PacedStrand{
      std::make_unique<WatchedLog>(make_renamed_log(real.log, prefix_), watch_,
                                   strand >= first_worker_strand),
      std::make_unique<StrandWitness>(parent_, tripwire_, real.observer), &real.wakeup});
  return {*paced.log, real.storage, clock_,         real.entropy,
          effects_,   real.logger,  *paced.witness, real.wakeup};
}

Progress Pacer::step(Instance& instance, std::size_t strand) {
  const bool is_worker = strand >= first_worker_strand;
  std::unique_lock lock(mutex_);
  if (is_worker) {
    changed_.wait(lock, [&] { return ended_ || (pace_ != Pace::held && !inspecting_); });
    ++workers_in_a_step_;
  }
  const std::int64_t serial = serial_;
  const Pace pace = pace_;
  lock.unlock();
  const Progress progress = is_worker ? step_worker(instance, strand, pace) : instance.step(strand);
  const bool idle = progress == Progress::idle && !instance.waits(strand);
  lock.lock();

  if (is_worker) --workers_in_a_step_;
  if (!idle) ++activity_;
  strands_[strand].idle_under = idle ? serial : -1;
  if (strand == coordinator_strand) {
    ended_ = instance.stopped();
    instance_ = ended_ ? nullptr : &instance;
  }
  changed_.notify_all();
  return progress;
}

Progress Pacer::step_worker(Instance& instance, std::size_t strand, Pace pace) {
  const Progress progress = instance.step(strand);
  if (progress != Progress::idle) return progress;
  const bool has_more = strands_[strand].log->flush() ||
                        (pace == Pace::committing && instance.request_commit(strand));
  return has_more ? Progress::worked : Progress::idle;
}

void Pacer::obey(const Orders& orders) {
  tripwire_.arm(orders.armed);
  for (const LogPlace& end : orders.ends)
    (*watch_.ends.lock())[{end.topic, end.partition}] = end.offset;
  if (orders.stop) stop_();

  std::unique_lock lock(mutex_);
  // No step may begin at one pace and end at another.
  inspecting_ = true;
  changed_.wait(lock, [&] { return workers_in_a_step_ == 0; });
  inspecting_ = false;
  clock_.now = orders.wall_clock;
  watch_.inputs_dry = orders.pace == Pace::committing;
  serial_ = orders.serial;
  pace_ = orders.pace;
  changed_.notify_all();
  if (instance_ == nullptr) return;
  for (const PacedStrand& strand : strands_) strand.wakeup->wake();
}

bool Pacer::is_idle() const {
  return instance_ != nullptr && std::ranges::all_of(strands_, [&](const PacedStrand& strand) {
           return strand.idle_under == serial_;
         });
}

Standing Pacer::standing(const Orders& orders) {
  std::unique_lock lock(mutex_);
  if (pace_ != Pace::held) changed_.wait_for(lock, time_to_come_to_rest, [&] { return is_idle(); });
  inspecting_ = true;
  changed_.wait(lock, [&] { return workers_in_a_step_ == 0; });
  inspecting_ = false;
  changed_.notify_all();

  Standing standing{.serial = serial_, .idle = is_idle(), .activity = activity_};
  standing.name = *watch_.name.lock();
  standing.generation = watch_.generation;
  {
    const auto readers = watch_.readers.lock();
    standing.readers.assign(readers->begin(), readers->end());
  }
  if (instance_ == nullptr || instance_->state() == ApplicationState::created) return standing;
  const std::optional<StoreId> store = orders.store_to_read;
  add_tasks(*instance_, store, standing);
  if (store && !graph_.stores[*store].global_topic.empty())
    add_global_store(instance_->globals(), *store, standing);
  return standing;
}

}  // namespace weir::cli
