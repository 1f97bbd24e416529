#include "format/read_faults.hpp"

#include <chrono>

#include <fmt/format.h>
#include "broker/topics.hpp"
#include "document/json_text.hpp"
#include "document/limits.hpp"
#include "format/spellings.hpp"
#include "weir/test_driver.hpp"

namespace weir::format {
namespace {

using Kind = faults::Fault::Kind;

template <class Enum>
void read_choice(const document::Field& body, std::string_view name, std::string_view what,
                 std::span<const std::string_view> names, Enum& into) {
  if (const auto field = body.find(name)) into = static_cast<Enum>(field->choice(what, names));
}

Duration read_period(const document::Field& period) {
  if (period.duration() > faults::longest_fault) period.fail("a fault can last at most a day");
  return period.duration();
}

void allow_fields_of(const document::Field& body, const faults::Fault& fault) {
  if (fault.kind == Kind::crash) {
    body.allow_only({"instance", "at", "disk", "in_flight"});
  } else if (fault.kind == Kind::exception) {
    body.allow_only({"instance", "after"});
  } else if (fault.kind == Kind::fill_disk || fault.kind == Kind::damage_disk) {
    body.allow_only({"instance"});
  } else if (fault.kind == Kind::fail_send) {
    body.allow_only({"instance", "error"});
  } else if (fault.kind == Kind::lose_commit) {
    body.allow_only({"instance", "applied", "for"});
  } else if (fault.kind == Kind::hang) {
    body.allow_only({"instance", "for"});
  } else {
    body.allow_only({"instance", "at"});
  }
}

}  // namespace

int read_instance(const document::Field& body) {
  return static_cast<int>(body.at("instance").integer(0, document::max_instances - 1));
}

step::Inject read_fault(const document::Field& body, Kind kind) {
  faults::Fault fault{kind};
  allow_fields_of(body, fault);
  read_choice(body, "at", "fault point", fault_point_names, fault.at);
  read_choice(body, "disk", "disk fate", disk_fate_names, fault.disk);
  read_choice(body, "in_flight", "fate of requests", in_flight_names, fault.in_flight);
  read_choice(body, "error", "error", send_error_names, fault.error);
  if (const auto after = body.find("after")) fault.after = after->integer(0);
  if (const auto applied = body.find("applied")) fault.applied = applied->boolean();
  if (kind == Kind::lose_commit) {
    const std::optional<document::Field> period = body.find("for");
    fault.silence = period ? read_period(*period) : LostCommit().silence;
  }
  if (kind == Kind::hang) fault.silence = read_period(body.at("for"));
  if (!fault.strikes_brokers() || fault.waits()) return {read_instance(body), fault};
  if (const auto instance = body.find("instance"))
    instance->fail("this strikes the brokers, so an instance is named only with a point in 'at'");
  return {0, fault};
}

std::map<std::string, std::string> read_settings(const document::Field& settings) {
  std::map<std::string, std::string> read;
  for (const auto& [name, value] : settings.members()) {
    if (value.is_null() || value.is_list() || value.is_object()) {
      // It is not quoted, as it may be a credential.
      value.fail(
          fmt::format("expected a string, a number, true or false, but found {}",
                      value.is_null() ? "null" : (value.is_list() ? "a list" : "an object")));
    }
    read[name] = value.is_string() ? value.string() : document::canonical_text(value.json());
  }
  return read;
}

TopicConfig read_topic_config(const document::Field& settings) {
  TopicConfig config = read_settings(settings);
  if (const std::string why = broker::Topic().configure(config); !why.empty()) settings.fail(why);
  return config;
}

step::Operation read_operation(const document::Field& body, step::Operation::Kind kind) {
  using enum step::Operation::Kind;
  step::Operation operation{kind};
  const std::string_view offset = offset_field_of(kind);
  if (kind == delete_offsets) {
    body.allow_only({});
    return operation;
  }
  if (kind == delete_topic) {
    body.allow_only({"topic"});
  } else if (kind == configure_topic) {
    body.allow_only({"topic", "config"});
    operation.config = read_topic_config(body.at("config"));
  } else if (offset.empty()) {
    body.allow_only({"topic", "partitions"});
    if (kind == add_partitions || body.find("partitions"))
      operation.partitions =
          static_cast<std::int32_t>(body.at("partitions").integer(1, document::max_partitions));
  } else {
    body.allow_only({"topic", "partition", offset});
    operation.offset = body.at(offset).integer(0);
    if (const auto partition = body.find("partition"))
      operation.partition =
          static_cast<std::int32_t>(partition->integer(0, document::max_partitions - 1));
  }
  operation.topic = body.at("topic").topic_name();
  return operation;
}

step::SkewClock read_skew_clock(const document::Field& body) {
  body.allow_only({"instance", "by"});
  const document::Field by = body.at("by");
  const Duration skew = by.signed_duration();
  if (std::chrono::abs(skew) > faults::longest_fault)
    by.fail("a clock can be off by at most a day");
  return {read_instance(body), skew};
}

step::Outage read_outage(const document::Field& body) {
  body.allow_only({"for"});
  return {read_period(body.at("for"))};
}

step::Slow read_slow(const document::Field& body) {
  body.allow_only({"topic", "partition", "for"});
  step::Slow slow{.topic = body.at("topic").topic_name(), .period = read_period(body.at("for"))};
  if (const auto partition = body.find("partition"))
    slow.partition = static_cast<std::int32_t>(partition->integer(0, document::max_partitions - 1));
  return slow;
}

step::SlowWork read_slow_work(const document::Field& body) {
  body.allow_only({"per_input", "per_output", "after", "records"});
  step::SlowWork cost;
  if (const auto period = body.find("per_input")) cost.per_input = read_period(*period);
  if (const auto period = body.find("per_output")) cost.per_output = read_period(*period);
  if (const auto after = body.find("after")) cost.after = after->integer(0);
  if (const auto records = body.find("records")) cost.records = records->integer(1);
  return cost;
}

step::FailEffect read_fail_effect(const document::Field& body) {
  body.allow_only({"name", "error"});
  step::FailEffect fail;
  if (const auto name = body.find("name")) fail.name = name->string();
  read_choice(body, "error", "error", effect_error_names, fail.error);
  return fail;
}

}  // namespace weir::format
