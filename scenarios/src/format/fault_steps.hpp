// Faults as a file has them. The fault table says which fields each takes.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "document/field.hpp"
#include "document/members.hpp"
#include "faults/fault.hpp"
#include "ports/log.hpp"

namespace weir::format {

struct FaultField {
  // Of faults::field.
  std::uint32_t field = 0;
  std::string_view name;
  // Its entry in scenario.schema.json.
  std::string schema;
  std::function<void(const document::Field&, faults::Fault&)> read;
  // As JSON.
  std::function<std::string(const faults::Fault&)> write;
};

// Those that the fault can have, in a scenario of topologies or in one of poll loops.
std::vector<const FaultField*> fields_of(const faults::FaultType& type);

// Takes the body of the fault's verb. Throws ScenarioError.
faults::Fault read_fault(const document::Field& body, faults::Kind kind, bool of_loops);
document::Members write_fault(const faults::Fault& fault);

int read_instance(const document::Field& instance);
// A setting's value can be a string, a number, true or false.
std::map<std::string, std::string> read_settings(const document::Field& settings);
TopicConfig read_topic_config(const document::Field& settings);

}  // namespace weir::format
