#include "shared/control_messages.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/numbers.hpp"
#include "shared/json_fields.hpp"

namespace weir::shared {
namespace {

// The names are stored, and released versions read them: see docs/formats.md.
struct ControlFields {
  static constexpr bool all_optional = false;

  static void of(Is<TaskEpoch> auto& owned, auto& visit) {
    visit("epoch", owned.epoch);
    visit("task", owned.task);
  }
  static void of(Is<Grant> auto& grant, auto& visit) {
    visit("revoked", grant.revoked);
    visit("successor", grant.successor, Omit::if_empty);
    visit("tenure", grant.task_epoch);
    visit("transactional", grant.transactional);
    visit("worker", grant.worker);
  }
  static void of(Is<Standby> auto& standby, auto& visit) {
    visit("instance", standby.instance);
    visit("task", standby.task);
  }
  static void of(Is<InstanceLocation> auto& location, auto& visit) {
    visit("disk", location.disk);
    visit("endpoint", location.endpoint);
  }
  static void of(Is<Reservation> auto& reservation, auto& visit) {
    visit("disk", reservation.disk);
    visit("task", reservation.task);
    visit("until", reservation.until);
  }
  static void of(Is<Plan> auto& plan, auto& visit) {
    visit("grants", plan.grants);
    visit("instances", plan.instances, Omit::if_empty);
    visit("reads_writers", plan.reads_writers, Omit::if_empty);
    visit("refused", plan.refused, Omit::if_empty);
    visit("reservations", plan.reservations, Omit::if_empty);
    visit("standbys", plan.standbys, Omit::if_empty);
    visit("version", plan.version);
  }
  static void of(Is<WorkerReport> auto& worker, auto& visit) {
    visit("granted", worker.granted);
    visit("name", worker.name);
    visit("released", worker.released);
    visit("transactional", worker.transactional);
  }
  static void of(Is<Build> auto& build, auto& visit) {
    visit("tasks", build.tasks);
    visit("topology", build.topology);
    visit("version", build.version);
  }
  static void of(Is<Report> auto& report, auto& visit) {
    visit("build", report.build, Omit::if_empty);
    visit("caught_up", report.caught_up, Omit::if_empty);
    visit("reads_writers", report.reads_writers, Omit::if_empty);
    visit("stored", report.stored);
    visit("unavailable", report.unavailable, Omit::if_empty);
    visit("whereabouts", report.location, Omit::if_empty);
    visit("workers", report.workers);
  }
  static void of(Is<Advance::Input> auto& input, auto& visit) {
    visit("cluster_id", input.cluster_id);
    visit("ends", input.ends);
  }
  static void of(Is<Advance> auto& advance, auto& visit) {
    visit("idle", advance.idle, Omit::if_empty);
    visit("inputs", advance.inputs);
    visit("time", advance.time);
  }
};

// In a simulation all instances read each message on one thread, and again after each restart.
// Parsing it every time would be a quarter of the run.
template <class Message>
Message decode_once(BytesView bytes, std::string_view what) {
  constexpr std::size_t most_bytes = 128 << 10;
  thread_local std::unordered_map<Bytes, Message> known;
  thread_local std::size_t known_bytes = 0;
  Bytes text(bytes);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  auto message = decode_json<ControlFields, Message>(bytes, what);
  if (known_bytes > most_bytes) {
    known.clear();
    known_bytes = 0;
  }
  known_bytes += bytes.size();
  return known.emplace(std::move(text), std::move(message)).first->second;
}

}  // namespace

const Grant* Plan::grant_of(TaskId task) const {
  const auto found = std::ranges::lower_bound(
      grants, task, {}, [](const Grant& grant) { return grant.task_epoch.task; });
  return found != grants.end() && found->task_epoch.task == task ? &*found : nullptr;
}

Bytes encode(const Plan& plan) { return JsonWriter<ControlFields>::encode(plan); }
Bytes encode(const Report& report) { return JsonWriter<ControlFields>::encode(report); }
Bytes encode(const Advance& advance) { return JsonWriter<ControlFields>::encode(advance); }

Plan decode_plan(BytesView bytes) { return decode_once<Plan>(bytes, "the plan"); }
Report decode_report(BytesView bytes) { return decode_once<Report>(bytes, "a report"); }
Advance decode_advance(BytesView bytes) {
  return decode_json<ControlFields, Advance>(bytes, "an advance");
}

std::string instance_of(std::string_view worker) {
  const std::string_view numbered = worker.substr(0, worker.rfind('-'));
  return std::string(numbered.substr(0, numbered.rfind('-')));
}

std::optional<TaskId> parse_task_id(std::string_view text) {
  const std::size_t separator = text.find('_');
  if (separator == std::string_view::npos) return std::nullopt;
  const TaskId task{parse_integer<std::int32_t>(text.substr(0, separator)).value_or(-1),
                    parse_integer<std::int32_t>(text.substr(separator + 1)).value_or(-1)};
  if (task.subtopology < 0 || task.partition < 0 || to_string(task) != text) return std::nullopt;
  return task;
}

}  // namespace weir::shared
