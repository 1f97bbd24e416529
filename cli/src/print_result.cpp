#include "print_result.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "commands.hpp"
#include "document/json_value.hpp"
#include "records/record_json.hpp"
#include "terminal.hpp"

namespace weir::cli {
namespace {

using nlohmann::json;

// Adds "outputs" a record at a time, as a document of them all would need more memory than the run.
void print_with_outputs(const json& object, const report::ReplayResult& result,
                        const format::Scenario& scenario) {
  std::string fields = document::compact_text(object);
  fields.back() = ',';
  fmt::print(R"({}"outputs":{{)", fields);
  const char* before_topic = "";
  for (const auto& [topic, visible] : result.outputs) {
    fmt::print("{}{}:[", std::exchange(before_topic, ","), document::compact_text(topic));
    const char* before_record = "";
    for (const cluster::SeenRecord& seen : visible) {
      json record = records::record_to_json(seen.record, scenario.topics.at(topic).format);
      record["partition"] = seen.partition;
      fmt::print("{}{}", std::exchange(before_record, ","), document::compact_text(record));
    }
    fmt::print("]");
  }
  fmt::print("}}}}\n");
}

}  // namespace

void print_json(const json& object) { fmt::print("{}\n", document::compact_text(object)); }

int print_result(const report::ReplayResult& result, const format::Scenario& scenario,
                 bool as_json) {
  const std::optional<checkers::Failure>& failure = result.failure;
  if (as_json) {
    json object = {{"file", result.file}, {"passed", !failure}, {"dropped", result.dropped}};
    if (result.trace_hash) object["trace_hash"] = *result.trace_hash;
    if (failure) object.update({{"property", failure->property}, {"message", failure->message}});
    if (!result.warnings.empty()) object["warnings"] = result.warnings;
    if (!result.drops.empty()) object["drops"] = result.drops;
    for (const report::Explanation& each : result.explanations)
      object["explain"].push_back(each.json);
    print_with_outputs(object, result, scenario);
  } else {
    fmt::print("{} {} ({})\n",
               failure ? painted("FAIL", Colour::red) : painted("ok  ", Colour::green), result.file,
               result.how);
    if (failure) fmt::print("     {}: {}\n", failure->property, failure->message);
    for (const std::string& warning : result.warnings)
      fmt::print("     {} {}\n", painted("warning:", Colour::yellow), warning);
    for (const std::string& drop : result.drops) fmt::print("     {}\n", drop);
    for (const report::Explanation& each : result.explanations) fmt::print("\n{}", each.text);
  }
  return failure ? exit_failed : exit_held;
}

}  // namespace weir::cli
