// The real engine on one thread, with RocksDB and with a log in memory, so that its work repeats
// exactly. lone_instance.cpp is all that the counts know of the engine's private interfaces.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bench/tool/datasets.hpp"
#include "bench/tool/digest.hpp"
#include "weir/config.hpp"
#include "weir/topology.hpp"

namespace weir::bench {

using Inputs = std::map<std::string, std::vector<Generated>>;

// Starts an instance, and writes the inputs. Within run_counted(), the instance then works until
// all is committed, and stops cleanly, so that no write to the disk is left unpaid. Adds what it
// committed in `output` to `results`, and returns the allocations.
std::int64_t run_lone_instance(const Topology& topology, const Config& config, const Inputs& inputs,
                               const std::string& output, Digest& results);

}  // namespace weir::bench
