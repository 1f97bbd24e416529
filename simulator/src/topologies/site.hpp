#pragma once

#include <functional>
#include <memory>
#include <string>

#include "broker/broker.hpp"
#include "config/settings.hpp"
#include "journal/journal.hpp"
#include "journal/services.hpp"
#include "ports/environment.hpp"
#include "weir/topology.hpp"

namespace weir::topologies {

// Puts a log of its own between a actor and its client, to give answers that the brokers here
// do not.
using LogDecorator = std::function<std::unique_ptr<Log>(Log&)>;

// What all hosts share that run one release of the application.
struct Site {
  TopologyFactory topology;
  config::Settings settings;
  const Layout& layout;
  // Of the layout's topology.
  std::string description;
  broker::Broker& broker;
  journal::Services& services;
  journal::Journal& journal;
  Logger& logger;
  LogDecorator decorate_log;
  // By instance.
  std::function<Listeners(int)> listeners;
  // Counts the upgrades before it.
  std::size_t release = 0;
  // On every instance.
  std::function<void()> make_purges_due;
};

}  // namespace weir::topologies
