#pragma once

#include <map>
#include <string>

#include "broker/group.hpp"
#include "broker/offset_store.hpp"
#include "broker/topics.hpp"
#include "broker/transactions.hpp"

namespace weir::sim {

// A whole Kafka cluster. It knows nothing of Weir's engine.
struct Broker {
  explicit Broker(Scheduler& events)
      : scheduler(events), offsets(events), transactions(events, offsets, changed) {}

  Group& group(const std::string& name) {
    return groups.try_emplace(name, scheduler, changed).first->second;
  }

  Scheduler& scheduler;
  // Notified when a call that was answered `retry` may now succeed.
  Signal changed;
  Topics topics;
  OffsetStore offsets;
  Transactions transactions;
  std::map<std::string, Group> groups;
};

}  // namespace weir::sim
