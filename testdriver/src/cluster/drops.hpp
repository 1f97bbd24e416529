#pragma once

#include <string>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "topologies/application.hpp"

namespace weir::direct {
class Run;
}

namespace weir::cluster {

// The lines that production would log, for the committed work of all instances.
std::vector<std::string> report_drops(const topologies::Application& application,
                                      const checkers::Printer& print);
std::vector<std::string> report_drops(direct::Run& run, const checkers::Printer& print);

}  // namespace weir::cluster
