// Compares a topology with what the application has left on the cluster, before it starts.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "config/settings.hpp"
#include "coordination/upgrade/manifest.hpp"
#include "ports/environment.hpp"
#include "ports/log.hpp"

namespace weir::coordination {

// The manifest to go on with, without its topic ids. Changes nothing on the cluster. Throws
// WouldLoseState, or logs the losses that the settings accept.
//
// `existing` has those of the layout's topics that exist. `recorded` is nothing if the application
// is new, or only Kafka Streams or 0.1.0 has run it.
Result<Manifest> checked_manifest(const Layout& layout,
                                  const std::map<std::string, TopicInfo>& existing,
                                  const std::optional<Manifest>& recorded,
                                  const config::Settings& settings, Admin& admin, Logger& logger);

}  // namespace weir::coordination
