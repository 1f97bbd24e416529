#include "format/fault_steps.hpp"

#include <fmt/format.h>

#include <chrono>

#include "broker/topics.hpp"
#include "document/limits.hpp"
#include "format/spellings.hpp"
#include "weir/test_driver.hpp"

namespace weir::format {
namespace {

using document::Field;
using faults::Fault;

constexpr std::uint32_t fields_of_loops =
    faults::field::instance | faults::field::after | faults::field::period;

std::string refers_to(std::string_view definition) {
  return fmt::format(R"({{"$ref": "#/definitions/{}"}})", definition);
}

template <class Number>
std::string number_text(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "null";
}
std::string number_text(std::int64_t number) { return std::to_string(number); }

// In these, `member` takes a Fault to one of its members.

template <class Enum>
FaultField choice_field(std::uint32_t field, std::string_view name, Enum Fault::* member,
                        std::string_view what, std::span<const std::string_view> names) {
  return {
      field, name, fmt::format(R"({{"enum": ["{}"]}})", fmt::join(names, R"(", ")")),
      [=](const Field& in, Fault& fault) {
        fault.*member = static_cast<Enum>(in.choice(what, names));
      },
      [=](const Fault& fault) { return fmt::format("\"{}\"", spelling_of(fault.*member, names)); }};
}

template <class Number, class Member>
FaultField number_field(std::uint32_t field, std::string_view name, Member member, Number least,
                        Number most = std::numeric_limits<Number>::max()) {
  const bool is_bounded = most < std::numeric_limits<Number>::max();
  return {field, name,
          fmt::format(R"({{"type": "integer", "minimum": {}{}}})", least,
                      is_bounded ? fmt::format(R"(, "maximum": {})", most) : ""),
          [=](const Field& in, Fault& fault) {
            std::invoke(member, fault) = static_cast<Number>(in.integer(least, most));
          },
          [=](const Fault& fault) { return number_text(std::invoke(member, fault)); }};
}

template <class Member>
FaultField duration_field(std::uint32_t field, std::string_view name, Member member) {
  return {field, name, refers_to("duration"),
          [=](const Field& in, Fault& fault) { std::invoke(member, fault) = in.duration(); },
          [=](const Fault& fault) { return std::to_string(std::invoke(member, fault).count()); }};
}

FaultField text_field(std::uint32_t field, std::string_view name, std::string Fault::* member,
                      const std::string& (Field::*read)() const) {
  return {field, name, R"({"type": "string"})",
          [=](const Field& in, Fault& fault) { fault.*member = (in.*read)(); },
          [=](const Fault& fault) { return document::compact_text(fault.*member); }};
}

void read_skew(const Field& by, Fault& fault) {
  fault.skew = by.signed_duration();
  if (std::chrono::abs(fault.skew) > faults::longest_fault)
    by.fail("a clock can be off by at most a day");
}

std::vector<FaultField> make_fault_fields() {
  using namespace faults::field;
  constexpr std::int64_t zero = 0;
  return {
      number_field(instance, "instance", &Fault::instance, 0, document::max_instances - 1),
      choice_field(at, "at", &Fault::at, "fault point", fault_point_names),
      choice_field(disk, "disk", &Fault::disk, "disk fate", disk_fate_names),
      choice_field(in_flight, "in_flight", &Fault::in_flight, "fate of requests", in_flight_names),
      number_field(faults::field::after, "after", &Fault::after, zero),
      choice_field(send_error, "error", &Fault::send_error, "error", send_error_names),
      {applied, "applied", R"({"type": "boolean"})",
       [](const Field& in, Fault& fault) { fault.applied = in.boolean(); },
       [](const Fault& fault) { return fmt::to_string(fault.applied); }},
      {skew, "by", refers_to("signed_duration"), read_skew,
       [](const Fault& fault) { return std::to_string(fault.skew.count()); }},
      text_field(topic | input, "topic", &Fault::topic, &Field::topic_name),
      number_field(partition, "partition", &Fault::partition, 0, document::max_partitions - 1),
      number_field(partitions, "partitions", &Fault::partitions, 1, document::max_partitions),
      number_field(before_offset, "before", &Fault::offset, zero),
      number_field(to_offset, "to", &Fault::offset, zero),
      number_field(offset, "offset", &Fault::offset, zero),
      {faults::field::config, "config", refers_to("topic_config"),
       [](const Field& in, Fault& fault) { fault.config = read_topic_config(in); },
       [](const Fault& fault) { return document::spaced_text(fault.config); }},
      duration_field(period, "for", &Fault::period),
      text_field(effect, "name", &Fault::effect, &Field::string),
      choice_field(effect_error, "error", &Fault::effect_error, "error", effect_error_names),
      duration_field(work, "per_input", [](auto& fault) -> auto& { return fault.work.per_input; }),
      duration_field(work, "per_output",
                     [](auto& fault) -> auto& { return fault.work.per_output; }),
      number_field(
          work, "after", [](auto& fault) -> auto& { return fault.work.after; }, zero),
      number_field(
          work, "records", [](auto& fault) -> auto& { return fault.work.records; }, zero + 1),
  };
}

// The defaults of a fault's fields. A lost commit lasts as long as in a test driver.
Fault by_default(faults::Kind kind, bool of_loops) {
  Fault fault{kind};
  if (!of_loops && fault.type().takes(faults::field::applied)) fault.period = LostCommit().silence;
  return fault;
}

}  // namespace

std::vector<const FaultField*> fields_of(const faults::FaultType& type) {
  static const std::vector<FaultField> all = make_fault_fields();
  std::vector<const FaultField*> fields;
  for (const FaultField& each : all) {
    if (type.takes(each.field) ||
        (type.is(faults::trait::for_loops) && (each.field & fields_of_loops) != 0))
      fields.push_back(&each);
  }
  return fields;
}

Fault read_fault(const Field& body, faults::Kind kind, bool of_loops) {
  Fault fault = by_default(kind, of_loops);
  const faults::FaultType& type = fault.type();
  if (of_loops ? !type.is(faults::trait::for_loops) : type.is(faults::trait::not_for_topologies))
    body.fail(fmt::format("only {} have this step", of_loops ? "topologies" : "poll loops"));
  const std::vector<const FaultField*> fields = fields_of(type);
  std::vector<std::string_view> names;
  std::ranges::transform(fields, std::back_inserter(names), &FaultField::name);
  body.allow_only(names);

  const Duration longest = of_loops ? faults::longest_loop_fault : faults::longest_fault;
  for (const FaultField* each : fields) {
    const bool is_required = (type.required & each->field) != 0;
    const std::optional<Field> given = is_required ? body.at(each->name) : body.find(each->name);
    if (!given) continue;
    if (of_loops ? (each->field & fields_of_loops) == 0 : !type.takes(each->field))
      given->fail(
          fmt::format("only {} have this field here", of_loops ? "topologies" : "poll loops"));
    each->read(*given, fault);
    if (std::max({fault.period, fault.work.per_input, fault.work.per_output}) > longest)
      given->fail(fmt::format("a fault can last at most a {}", of_loops ? "year" : "day"));
  }
  if (type.target != faults::Target::cluster) return fault;
  if (fault.waits()) body.at("instance");
  if (const auto instance = body.find("instance"); instance && !fault.waits()) {
    instance->fail(fmt::format("this hits the brokers, so an instance is named only with {}",
                               of_loops ? "a count in 'after'" : "a point in 'at'"));
  }
  return fault;
}

document::Members write_fault(const Fault& fault) {
  const faults::FaultType& type = fault.type();
  std::uint32_t always = type.required;
  if (fault.waits()) always |= faults::field::instance;
  if (type.takes(faults::field::applied)) always |= faults::field::period;
  document::Members body;
  for (const FaultField* each : fields_of(type)) {
    if (each->field == faults::field::instance && fault.hits_cluster_now()) continue;
    const std::string text = each->write(fault);
    if ((always & each->field) != 0 || text != each->write(Fault())) body.add(each->name, text);
  }
  return document::Members().add(type.name, body);
}

int read_instance(const Field& instance) {
  return static_cast<int>(instance.integer(0, document::max_instances - 1));
}

std::map<std::string, std::string> read_settings(const Field& settings) {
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

TopicConfig read_topic_config(const Field& settings) {
  TopicConfig config = read_settings(settings);
  if (const std::string why = broker::Topic().configure(config); !why.empty()) settings.fail(why);
  return config;
}

}  // namespace weir::format
