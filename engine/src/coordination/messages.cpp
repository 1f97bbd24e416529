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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grant, tenure, worker, transactional, revoked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Build, version, topology)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerReport, name, transactional, granted, released)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Advance::Input, cluster_id, ends)

void to_json(json& out, const Plan& plan) {
  out = {{"version", plan.version}, {"grants", plan.grants}};
  if (!plan.refused.empty()) out["refused"] = plan.refused;
}

void from_json(const json& in, Plan& plan) {
  in.at("version").get_to(plan.version);
  in.at("grants").get_to(plan.grants);
  if (in.contains("refused")) in.at("refused").get_to(plan.refused);
}

void to_json(json& out, const Report& report) {
  out = {{"workers", report.workers}, {"stored", report.stored}};
  if (report.build != Build()) out["build"] = report.build;
}

void from_json(const json& in, Report& report) {
  in.at("workers").get_to(report.workers);
  in.at("stored").get_to(report.stored);
  if (in.contains("build")) in.at("build").get_to(report.build);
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

std::optional<TaskId> parse_task_id(std::string_view text) {
  const std::size_t separator = text.find('_');
  if (separator == std::string_view::npos) return std::nullopt;
  const TaskId task{parse_integer<std::int32_t>(text.substr(0, separator)).value_or(-1),
                    parse_integer<std::int32_t>(text.substr(separator + 1)).value_or(-1)};
  if (task.subtopology < 0 || task.partition < 0 || to_string(task) != text) return std::nullopt;
  return task;
}

}  // namespace weir
