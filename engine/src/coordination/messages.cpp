#include "coordination/messages.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/numbers.hpp"
#include "weir/errors.hpp"

namespace weir {

using nlohmann::json;

// nlohmann/json finds these by argument-dependent look-up, so they must be in this namespace.
// NOLINTBEGIN(misc-use-internal-linkage)
void to_json(json& out, const TaskId& task) { out = to_string(task); }

void from_json(const json& in, TaskId& task) {
  const std::optional<TaskId> parsed = parse_task_id(in.get_ref<const std::string&>());
  if (!parsed) throw SerdeError(in.dump() + " is not a task");
  task = *parsed;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tenure, task, epoch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standby, task, instance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Whereabouts, disk, endpoint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reservation, task, disk, until)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerReport, name, transactional, granted, released)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Advance::Input, cluster_id, ends)

template <class Field>
void put_unless_empty(json& out, const char* name, const Field& field) {
  if (field != Field()) out[name] = field;
}

template <class Field>
void get_if_there(const json& in, const char* name, Field& field) {
  if (const auto found = in.find(name); found != in.end()) found->get_to(field);
}

void to_json(json& out, const Grant& grant) {
  out["tenure"] = grant.tenure;
  out["worker"] = grant.worker;
  out["transactional"] = grant.transactional;
  out["revoked"] = grant.revoked;
  put_unless_empty(out, "successor", grant.successor);
}

void from_json(const json& in, Grant& grant) {
  in.at("tenure").get_to(grant.tenure);
  in.at("worker").get_to(grant.worker);
  in.at("transactional").get_to(grant.transactional);
  in.at("revoked").get_to(grant.revoked);
  get_if_there(in, "successor", grant.successor);
}

void to_json(json& out, const Plan& plan) {
  out["version"] = plan.version;
  out["grants"] = plan.grants;
  put_unless_empty(out, "refused", plan.refused);
  put_unless_empty(out, "standbys", plan.standbys);
  put_unless_empty(out, "instances", plan.instances);
  put_unless_empty(out, "reservations", plan.reservations);
}

void from_json(const json& in, Plan& plan) {
  in.at("version").get_to(plan.version);
  in.at("grants").get_to(plan.grants);
  get_if_there(in, "refused", plan.refused);
  get_if_there(in, "standbys", plan.standbys);
  get_if_there(in, "instances", plan.instances);
  get_if_there(in, "reservations", plan.reservations);
}

void to_json(json& out, const Build& build) {
  out["version"] = build.version;
  out["topology"] = build.topology;
  put_unless_empty(out, "tasks", build.tasks);
}

void from_json(const json& in, Build& build) {
  in.at("version").get_to(build.version);
  in.at("topology").get_to(build.topology);
  get_if_there(in, "tasks", build.tasks);
}

void to_json(json& out, const Report& report) {
  out["workers"] = report.workers;
  out["stored"] = report.stored;
  put_unless_empty(out, "build", report.build);
  put_unless_empty(out, "whereabouts", report.whereabouts);
  put_unless_empty(out, "caught_up", report.caught_up);
  put_unless_empty(out, "unavailable", report.unavailable);
}

void from_json(const json& in, Report& report) {
  in.at("workers").get_to(report.workers);
  in.at("stored").get_to(report.stored);
  get_if_there(in, "build", report.build);
  get_if_there(in, "whereabouts", report.whereabouts);
  get_if_there(in, "caught_up", report.caught_up);
  get_if_there(in, "unavailable", report.unavailable);
}

void to_json(json& out, const Advance& advance) {
  out = {{"time", advance.time}, {"inputs", advance.inputs}};
  if (advance.idle) out["idle"] = true;
}

void from_json(const json& in, Advance& advance) {
  in.at("time").get_to(advance.time);
  in.at("inputs").get_to(advance.inputs);
  advance.idle = in.value("idle", false);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr std::int64_t format_version = 1;

Bytes encode_message(json message) {
  message["format"] = format_version;
  return message.dump();
}

template <class Message>
Message decode_message(BytesView bytes, std::string_view what) {
  try {
    const json message = json::parse(bytes);
    if (const auto format = message.at("format").get<std::int64_t>(); format > format_version) {
      throw Error(fmt::format("{} has format {}, and this Weir reads up to format {}", what, format,
                              format_version));
    }
    return message.get<Message>();
  } catch (const json::exception& error) {
    throw SerdeError(error.what());
  }
}

}  // namespace

Bytes encode(const Plan& plan) { return encode_message(plan); }
Bytes encode(const Report& report) { return encode_message(report); }
Bytes encode(const Advance& advance) { return encode_message(advance); }

Plan decode_plan(BytesView bytes) { return decode_message<Plan>(bytes, "the plan"); }
Report decode_report(BytesView bytes) { return decode_message<Report>(bytes, "a report"); }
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

}  // namespace weir
