#pragma once

#include "config/settings.hpp"
#include "state/record_cache.hpp"
#include "worker/input_survey.hpp"
#include "worker/writer_queues.hpp"

namespace weir::worker {

// What all tasks of one worker share: one consumer, one survey and two memory budgets.
struct TaskResources {
  const Layout& layout;
  const config::Settings& settings;
  Ports ports;
  std::unique_ptr<Consumer> consumer;
  InputSurvey survey{layout, ports, settings.commit_interval};
  InputBuffer input_buffer{.limit = settings.input_buffer_bytes / settings.workers};
  // Rounded up, since having no cache gives other updates than having a small one.
  state::CacheBudget cache_budget{.limit = (settings.cache_bytes + settings.workers - 1) /
                                           settings.workers};
};

}  // namespace weir::worker
