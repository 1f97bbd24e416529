#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "format/read.hpp"

namespace weir {

// A scenario that counts "in" by window, in the store "counts", into "out". `fields` are added.
inline std::string counting_scenario(const std::string& fields) {
  return R"({"format": 1, "topology": [
    {"op": "stream", "topic": "in"},
    {"op": "aggregate", "fn": "count", "store": "counts", "window": {"type": "tumbling", "size": 10}},
    {"op": "to_stream"},
    {"op": "to", "topic": "out"}], )" +
         fields + "}";
}

inline std::string scenario_with_step(const std::string& step) {
  return counting_scenario(R"("steps": [)" + step + "]");
}

inline std::string scenario_with_nodes(const std::string& nodes, const std::string& topics = "{}") {
  return R"({"format": 1, "steps": [], "topics": )" + topics + R"(, "topology": [)" + nodes + "]}";
}

inline format::Scenario parse(const std::string& text) { return format::parse_scenario(text, "."); }

// The message of the ScenarioError that `attempt` throws.
inline std::string refusal_of(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const document::ScenarioError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline Bytes hex(const std::string& digits) {
  Bytes bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace weir
