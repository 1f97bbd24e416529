#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "coordination/topics/publisher.hpp"
#include "topology/layout.hpp"

namespace weir::coordination {

// Asks for advances of stream time while some input partition is idle: all of it is committed, and
// it has got nothing for a whole period.
//
// Idle partitions then follow the slowest input that is not idle. Once all are, stream time goes on
// from the latest of them at the pace of the wall clock. The watch reads only what is in the log,
// so a new leader loses no more than a period.
class IdleWatch {
 public:
  IdleWatch(const Layout& layout, const Ports& ports, const std::string& client_name,
            Duration period);

  Progress step();
  // By the steady clock.
  Timestamp deadline() const { return publisher_.done() ? check_at_ : never; }

 private:
  struct Input {
    const TopicLayout* topic = nullptr;
    bool merged = false;
    Offset end = 0;
    Timestamp time = no_timestamp;
    // Since when the partition has been seen committed up to this end.
    Timestamp quiet_since = never;
  };

  // False if the cluster could not tell just now.
  bool check(Timestamp now);
  std::optional<Timestamp> time_to_advance_to(Timestamp now) const;

  const Layout& layout_;
  Ports ports_;
  Duration period_;
  Publisher publisher_;
  std::vector<TopicPartition> partitions_;
  std::vector<Input> inputs_;
  Timestamp check_at_;
  Timestamp advanced_to_ = no_timestamp;
  std::optional<Timestamp> advanced_at_;
};

}  // namespace weir::coordination
