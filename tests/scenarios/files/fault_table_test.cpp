// Each row of the fault table is a verb of scenario files, an entry in their schema, and a fault
// that hosts can inject.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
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

TEST(FaultTable, HasOnlyTransitionsThatHostsCanMake) {
  using enum faults::State;
  std::set<faults::State> revived_from;
  for (const faults::FaultType& type : faults::fault_table) {
    SCOPED_TRACE(type.name);
    const auto [from, to] = type.transition;
    if (type.transition.revives()) {
      EXPECT_EQ(type.target, faults::Target::application);
      EXPECT_NE(from, stopping) << "a stop cannot be taken back";
      EXPECT_TRUE(revived_from.insert(from).second) << "another row revives from that state";
      EXPECT_FALSE(type.is(faults::trait::for_loops)) << "a poll loop's fault ends by its period";
    } else if (to != running) {
      EXPECT_EQ(type.target, faults::Target::process);
      EXPECT_EQ(from, running);
    }
    if (type.is(faults::trait::on_real_brokers)) {
      EXPECT_TRUE(from != disconnected && to != disconnected) << "that replay cuts no connection";
    }
  }
}

// An upgrade stops an instance, and a host kills one, with the first row that leads to that state.
TEST(FaultTable, HasThePlainStopAndCrashFirst) {
  const auto first_to = [](faults::State state) {
    const auto state_after = [](const faults::FaultType& type) { return type.transition.to; };
    return std::ranges::find(faults::fault_table, state, state_after)->name;
  };
  EXPECT_EQ(first_to(faults::State::stopping), "stop");
  EXPECT_EQ(first_to(faults::State::down), "crash");
}

}  // namespace
}  // namespace weir::format
