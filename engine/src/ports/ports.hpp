#pragma once

#include "ports/environment.hpp"
#include "ports/log.hpp"
#include "ports/observer.hpp"
#include "ports/storage.hpp"

namespace weir {

// Everything outside an instance. The engine never asks which world stands behind these.
struct Ports {
  Log& log;
  Storage& storage;
  Clock& clock;
  Entropy& entropy;
  Effects& effects;
  Logger& logger;
  Observer& observer;
};

}  // namespace weir
