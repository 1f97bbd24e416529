#include "format/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "document/limits.hpp"
#include "faults/fault.hpp"

namespace weir::format {
namespace {

// The old format numbers instances across services, and lets a fault leave any field out.
void migrate_fault(const document::Field& old, const faults::FaultType& type,
                   const std::vector<std::string>& services, nlohmann::json& step) {
  old.allow_only({"instance", "after", "for"});
  const std::optional<document::Field> given = old.find("instance");
  const auto own = services.begin() + (given ? given->integer(0, std::ssize(services) - 1) : 0);
  nlohmann::json& body = step[std::string(type.name)];
  body.emplace("for", 0);
  body["instance"] = std::count(services.begin(), own, *own);
  step["application"] = *own;
  if (type.target == faults::Target::cluster && !body.contains("after")) body.erase("instance");
}

}  // namespace

nlohmann::json migrate_loop_format(const document::Field& root) {
  if (const std::int64_t version = root.at("loop_format").integer(1); version > 1) {
    root.at("loop_format")
        .fail(fmt::format("format {} is newer than this Weir, which reads 1", version));
  }
  root.allow_only({"loop_format", "loops", "comment", "seed", "instances", "partitions", "steps"});
  nlohmann::json scenario = root.json();
  for (const char* old : {"loop_format", "instances", "partitions"}) scenario.erase(old);
  scenario["format"] = 1;
  scenario.emplace("loops", "");

  // Each instance's service.
  std::vector<std::string> services;
  for (const document::Field& name : root.at("instances").items())
    services.push_back(name.string());
  if (services.empty() || std::ssize(services) > document::max_instances)
    root.at("instances").fail(fmt::format("there can be from 1 to {}", document::max_instances));
  for (auto service = services.begin(); service != services.end(); ++service) {
    if (std::find(services.begin(), service, *service) != service) continue;
    scenario["applications"].push_back(
        {{"id", *service}, {"instances", std::ranges::count(services, *service)}});
  }
  for (const auto& [topic, count] : root.at("partitions").members())
    scenario["topics"][topic]["partitions"] = count.integer(1, document::max_partitions);

  for (std::size_t index = 0; const document::Field& old : root.at("steps").items()) {
    nlohmann::json& step = scenario["steps"][index++];
    // An advance also ran what fell due at its end.
    if (old.find("advance")) step.erase("settle");
    for (const faults::FaultType& type : faults::fault_table) {
      if (!type.is(faults::trait::for_loops) || type.target == faults::Target::search) continue;
      if (const auto body = old.find(type.name)) migrate_fault(*body, type, services, step);
    }
  }
  return scenario;
}

}  // namespace weir::format
