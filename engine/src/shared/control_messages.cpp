#include "shared/control_messages.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/numbers.hpp"
#include "shared/message_format.hpp"
#include "weir/errors.hpp"

namespace weir::inline base {

// NOLINTNEXTLINE(misc-use-internal-linkage)
void from_json(const nlohmann::json& in, TaskId& task) {
  const std::optional<TaskId> parsed = shared::parse_task_id(in.get_ref<const std::string&>());
  if (!parsed) throw SerdeError(in.dump() + " is not a task");
  task = *parsed;
}

}  // namespace weir::inline base

namespace weir::shared {

using nlohmann::json;

// nlohmann/json finds these by argument-dependent lookup, so they must be in this namespace.
// NOLINTBEGIN(misc-use-internal-linkage)
void from_json(const json& in, TaskEpoch& task_epoch) {
  in.at("task").get_to(task_epoch.task);
  in.at("epoch").get_to(task_epoch.epoch);
}

void from_json(const json& in, Standby& standby) {
  in.at("task").get_to(standby.task);
  in.at("instance").get_to(standby.instance);
}

void from_json(const json& in, InstanceLocation& location) {
  in.at("disk").get_to(location.disk);
  in.at("endpoint").get_to(location.endpoint);
}

void from_json(const json& in, Reservation& reservation) {
  in.at("task").get_to(reservation.task);
  in.at("disk").get_to(reservation.disk);
  in.at("until").get_to(reservation.until);
}

void from_json(const json& in, WorkerReport& report) {
  in.at("name").get_to(report.name);
  in.at("transactional").get_to(report.transactional);
  in.at("granted").get_to(report.granted);
  in.at("released").get_to(report.released);
}

void from_json(const json& in, Advance::Input& input) {
  in.at("cluster_id").get_to(input.cluster_id);
  in.at("ends").get_to(input.ends);
}

template <class Field>
void get_if_there(const json& in, const char* name, Field& field) {
  if (const auto found = in.find(name); found != in.end()) found->get_to(field);
}

void from_json(const json& in, Grant& grant) {
  in.at("tenure").get_to(grant.task_epoch);
  in.at("worker").get_to(grant.worker);
  in.at("transactional").get_to(grant.transactional);
  in.at("revoked").get_to(grant.revoked);
  get_if_there(in, "successor", grant.successor);
}

void from_json(const json& in, Plan& plan) {
  in.at("version").get_to(plan.version);
  in.at("grants").get_to(plan.grants);
  get_if_there(in, "refused", plan.refused);
  get_if_there(in, "standbys", plan.standbys);
  get_if_there(in, "instances", plan.instances);
  get_if_there(in, "reservations", plan.reservations);
  get_if_there(in, "reads_writers", plan.reads_writers);
}

void from_json(const json& in, Build& build) {
  in.at("version").get_to(build.version);
  in.at("topology").get_to(build.topology);
  get_if_there(in, "tasks", build.tasks);
}

void from_json(const json& in, Report& report) {
  in.at("workers").get_to(report.workers);
  in.at("stored").get_to(report.stored);
  get_if_there(in, "build", report.build);
  get_if_there(in, "whereabouts", report.location);
  get_if_there(in, "caught_up", report.caught_up);
  get_if_there(in, "unavailable", report.unavailable);
  get_if_there(in, "reads_writers", report.reads_writers);
}

void from_json(const json& in, Advance& advance) {
  in.at("time").get_to(advance.time);
  in.at("inputs").get_to(advance.inputs);
  advance.idle = in.value("idle", false);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <class Message>
Message decode_message(BytesView bytes, std::string_view what) {
  try {
    const json message = json::parse(bytes);
    if (const auto format = message.at("format").get<std::int64_t>(); format > message_format) {
      throw Error(fmt::format("{} has format {}, and this Weir reads up to format {}", what, format,
                              message_format));
    }
    return message.get<Message>();
  } catch (const json::exception& error) {
    throw SerdeError(error.what());
  }
}

// In a simulation all instances read each message on one thread, and again after each restart.
// Parsing it every time would be a quarter of the run.
template <class Message>
Message decode_once(BytesView bytes, std::string_view what) {
  constexpr std::size_t most_bytes = 128 << 10;
  thread_local std::unordered_map<Bytes, Message> known;
  thread_local std::size_t known_bytes = 0;
  Bytes text(bytes);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  auto message = decode_message<Message>(bytes, what);
  if (known_bytes > most_bytes) {
    known.clear();
    known_bytes = 0;
  }
  known_bytes += bytes.size();
  return known.emplace(std::move(text), std::move(message)).first->second;
}

}  // namespace

Plan decode_plan(BytesView bytes) { return decode_once<Plan>(bytes, "the plan"); }
Report decode_report(BytesView bytes) { return decode_once<Report>(bytes, "a report"); }
Advance decode_advance(BytesView bytes) { return decode_message<Advance>(bytes, "an advance"); }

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
