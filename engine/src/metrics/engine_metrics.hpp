// Gives the tallies their names.
#pragma once

#include <vector>

#include "metrics/tally.hpp"
#include "queries/shelf.hpp"
#include "weir/metrics.hpp"

namespace weir {

void add_task_metrics(const Layout& layout, TaskId task, Shelf& shelf,
                      std::vector<Metric>& metrics);
void add_worker_metrics(std::size_t worker, const WorkerTally& tally, std::vector<Metric>& metrics);

}  // namespace weir
