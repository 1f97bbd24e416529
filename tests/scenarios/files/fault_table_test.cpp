// Each row of the fault table is a verb of scenario files, and an entry in their schema.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "format/fault_steps.hpp"

namespace weir::format {
namespace {

constexpr const char* schema_path = "scenarios/scenario.schema.json";
constexpr std::string_view generated = R"("$comment": "From the fault table")";

std::string entry_of(const faults::FaultType& type) {
  std::vector<std::string> fields;
  std::vector<std::string> required;
  for (const FaultField* field : fields_of(type)) {
    fields.push_back(fmt::format(R"("{}": {})", field->name, field->schema));
    if ((type.required & field->field) != 0)
      required.push_back(fmt::format(R"("{}")", field->name));
  }
  return fmt::format(
      R"(        "{}": {{{}, "description": "{}", "type": "object", "properties": {{{}}}, "additionalProperties": false, "required": [{}]}},)",
      type.name, generated, type.description, fmt::join(fields, ", "), fmt::join(required, ", "));
}

std::string choice_of(const faults::FaultType& type) {
  return fmt::format(R"(        {{{}, "required": ["{}"]}},)", generated, type.name);
}

// Writes each run of generated lines again.
std::string with_faults_of_table(const std::string& schema) {
  std::string result;
  bool in_run = false;
  std::istringstream lines(schema);
  for (std::string line; std::getline(lines, line);) {
    const bool was_in_run = std::exchange(in_run, line.find(generated) != std::string::npos);
    if (!in_run) result += line + '\n';
    if (!in_run || was_in_run) continue;
    const bool is_choice = line.at(line.find_first_not_of(' ')) == '{';
    for (const faults::FaultType& type : faults::fault_table) {
      if (type.target != faults::Target::search)
        result += (is_choice ? choice_of(type) : entry_of(type)) + '\n';
    }
  }
  return result;
}

TEST(FaultTable, IsInTheSchema) {
  std::stringstream text;
  text << std::ifstream(schema_path).rdbuf();
  ASSERT_NE(text.str().find(generated), std::string::npos);
  const std::string wanted = with_faults_of_table(text.str());
  if (std::getenv("WEIR_UPDATE_SCHEMA") != nullptr) std::ofstream(schema_path) << wanted;
  EXPECT_TRUE(text.str() == wanted) << "run this test once with WEIR_UPDATE_SCHEMA=1";
}

TEST(FaultTable, EveryFieldOfEveryFaultIsReadAsItWasWritten) {
  // None is what a fault has by default.
  const nlohmann::json values = {{"instance", 3},
                                 {"at", "during_restore"},
                                 {"disk", "lost"},
                                 {"in_flight", "lands"},
                                 {"after", 2},
                                 {"applied", false},
                                 {"for", 7},
                                 {"by", -5},
                                 {"topic", "t"},
                                 {"partition", 1},
                                 {"partitions", 4},
                                 {"before", 9},
                                 {"to", 8},
                                 {"offset", 6},
                                 {"name", "charge"},
                                 {"per_input", 11},
                                 {"per_output", 12},
                                 {"records", 13},
                                 {"config", {{"retention.ms", "5"}}}};
  for (const faults::FaultType& type : faults::fault_table) {
    if (type.target == faults::Target::search || type.is(faults::trait::not_for_topologies))
      continue;
    nlohmann::json body = nlohmann::json::object();
    for (const FaultField* field : fields_of(type)) {
      const std::string name(field->name);
      if (field->field == faults::field::send_error) {
        body[name] = "too_large";
      } else if (field->field == faults::field::effect_error) {
        body[name] = "timed_out";
      } else if (type.takes(field->field)) {
        body[name] = values.at(name);
      }
    }
    const faults::Fault fault = read_fault(document::Field(body), type.kind, false);
    EXPECT_EQ(nlohmann::json::parse(write_fault(fault).on_one_line()),
              nlohmann::json({{std::string(type.name), body}}));
  }
}

}  // namespace
}  // namespace weir::format
