// Writes the inputs and reads the results. The caller sets the time limit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/tool/datasets.hpp"
#include "bench/tool/digest.hpp"

namespace weir::bench {

void produce(const std::string& brokers, const std::string& topic, Dataset dataset, Size size);

// Adds all that a read_committed consumer finds in the topic.
void read_results(const std::string& brokers, const std::string& topic, Digest& digest);

// Sends events at `rate` a second, and reads one result for each. Returns their delays in
// milliseconds, in the order of arrival. A delay counts from when the event was due, so a sender
// that is held up hides nothing.
std::vector<double> measure_delays(const std::string& brokers, const std::string& input,
                                   const std::string& output, Size size, std::int64_t rate);

}  // namespace weir::bench
