#include "loops/loop_scenario.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "loops/loop_site.hpp"

#include "document/limits.hpp"
#include "document/members.hpp"
#include "format/read.hpp"
#include "format/write.hpp"
#include "records/read_records.hpp"

namespace weir {
namespace {

constexpr std::int64_t loop_format = 1;

records::SourceTopics topics_of(const LoopScenario& scenario) {
  const Format text{Encoding::string};
  records::SourceTopics topics;
  for (const auto& [name, count] : scenario.partitions)
    topics[name] = {.partitions = count, .format = {text, text}};
  return topics;
}

document::Members members_of(const LoopStep& step, const records::SourceTopics& topics) {
  if (const auto* produce = std::get_if<step::Produce>(&step.action))
    return format::write_produce(*produce, topics);
  if (const auto* advance = std::get_if<step::Advance>(&step.action))
    return document::Members().add(
        "advance", document::Members().add_number("by", advance->by.count()).on_one_line());
  const auto& fault = std::get<plain::Fault>(step.action);
  document::Members body;
  body.add_number("instance", fault.instance);
  if (fault.after) body.add_number("after", *fault.after);
  if (fault.period.count() > 0) body.add_number("for", fault.period.count());
  return document::Members().add(loops::loop_fault_names.at(loops::index_of(fault.kind)),
                                 body.on_one_line());
}

plain::Fault read_fault(std::size_t kind, const document::Field& body,
                        const LoopScenario& scenario) {
  body.allow_only({"instance", "after", "for"});
  plain::Fault fault{.kind = static_cast<plain::Fault::Kind>(kind)};
  if (const auto instance = body.find("instance"))
    fault.instance = static_cast<int>(instance->integer(0, std::ssize(scenario.instances) - 1));
  if (const auto after = body.find("after")) fault.after = after->integer(0);
  if (const auto period = body.find("for")) {
    fault.period = period->duration();
    if (fault.period > std::chrono::years(1)) period->fail("a fault lasts up to a year");
  }
  return fault;
}

LoopStep read_step(const document::Field& field, const LoopScenario& scenario) {
  std::vector<std::string_view> names(loops::loop_fault_names.begin(),
                                      loops::loop_fault_names.end());
  names.insert(names.end(), {"produce", "produce_aborted", "advance", "settle", "comment"});
  field.allow_only(names);
  auto verbs = field.members();
  std::erase_if(verbs,
                [](const auto& each) { return each.first == "settle" || each.first == "comment"; });
  if (verbs.size() != 1) field.fail("a step needs exactly one verb");
  const auto& [verb, body] = verbs.front();

  LoopStep step;
  if (const auto settle = field.find("settle")) step.settle = settle->boolean();
  if (verb == "advance") {
    body.allow_only({"by"});
    const Duration by = body.at("by").duration();
    if (by > std::chrono::years(1)) body.at("by").fail("the clock moves by up to a year");
    step.action = step::Advance{by};
  } else if (verb.starts_with("produce")) {
    step::Produce produce{.aborted = verb != "produce"};
    const records::SourceTopics topics = topics_of(scenario);
    for (const document::Field& record : body.is_list() ? body.items() : std::vector{body})
      produce.records.push_back(records::read_input_record(record, topics));
    step.action = std::move(produce);
  } else {
    const auto kind = std::ranges::find(names, verb) - names.begin();
    step.action = read_fault(static_cast<std::size_t>(kind), body, scenario);
  }
  return step;
}

LoopScenario read_document(const document::Field& root) {
  if (const std::int64_t format = root.at("loop_format").integer(1); format > loop_format) {
    root.at("loop_format")
        .fail(
            fmt::format("format {} is newer than this Weir, which reads {}", format, loop_format));
  }
  root.allow_only({"loop_format", "comment", "seed", "instances", "partitions", "steps"});
  LoopScenario scenario;
  if (const auto comment = root.find("comment")) scenario.comment = comment->string();
  if (const auto seed = root.find("seed"))
    scenario.seed = static_cast<std::uint64_t>(seed->integer(0));
  for (const document::Field& service : root.at("instances").items())
    scenario.instances.push_back(service.string());
  if (scenario.instances.empty() || std::ssize(scenario.instances) > document::max_instances)
    root.at("instances").fail(fmt::format("there can be from 1 to {}", document::max_instances));
  for (const auto& [topic, count] : root.at("partitions").members())
    scenario.partitions[topic] =
        static_cast<std::int32_t>(count.integer(1, document::max_partitions));
  for (const document::Field& step : root.at("steps").items())
    scenario.steps.push_back(read_step(step, scenario));
  return scenario;
}

}  // namespace

std::int64_t record_count(const LoopScenario& scenario) {
  std::int64_t count = 0;
  for (const LoopStep& step : scenario.steps) {
    if (const auto* produce = std::get_if<step::Produce>(&step.action))
      count += std::ssize(produce->records);
  }
  return count;
}

LoopScenario with_partitions(LoopScenario scenario, const std::string& topic, std::int32_t count) {
  scenario.partitions[topic] = count;
  for (LoopStep& step : scenario.steps) {
    auto* produce = std::get_if<step::Produce>(&step.action);
    if (produce == nullptr) continue;
    for (InputRecord& record : produce->records) {
      if (record.topic == topic && record.partition) *record.partition %= count;
    }
  }
  return scenario;
}

std::string write_loop_scenario(const LoopScenario& scenario) {
  const records::SourceTopics topics = topics_of(scenario);
  std::vector<std::string> steps;
  for (const LoopStep& step : scenario.steps) {
    document::Members members = members_of(step, topics);
    if (!step.settle) members.add("settle", "false");
    steps.push_back(members.on_one_line());
  }
  document::Members file;
  file.add_number("loop_format", loop_format);
  if (!scenario.comment.empty()) file.add_string("comment", scenario.comment);
  return file.add_number("seed", scenario.seed)
      .add("instances", document::spaced_text(scenario.instances))
      .add("partitions", document::spaced_text(scenario.partitions))
      .add("steps", document::list_of_lines(steps, "  "))
      .as_document();
}

LoopScenario read_loop_scenario(const std::filesystem::path& file) {
  LoopScenario scenario;
  format::read_json_file(file,
                         [&](const document::Field& root) { scenario = read_document(root); });
  return scenario;
}

}  // namespace weir
