#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "broker/offset_store.hpp"
#include "broker/partition.hpp"

namespace weir::broker {

// A producer's claim to a transactional id.
struct Epoch {
  std::string id;
  std::int32_t number = 0;
};

// The transaction coordinator. A transaction is decided in one moment, and its markers then reach
// the partitions one by one. Until the last has, its id answers `retry` to everything.
class Transactions {
 public:
  Transactions(kernel::Scheduler& scheduler, kernel::Process& brokers, OffsetStore& offsets,
               kernel::Signal& changed)
      : scheduler_(scheduler), brokers_(brokers), offsets_(offsets), changed_(changed) {}

  // Fences the id's earlier holders, and aborts what they had open.
  Result<Epoch> init(const std::string& id, Duration timeout);
  // Adds a partition to the open transaction, or to a new one. Null adds the groups' offsets.
  Result<const Verdict*> enlist(const Epoch& epoch, Partition* partition);
  Status end(const Epoch& epoch, Verdict verdict);
  // As if its time were up. False if that id has no open transaction.
  bool expire(const std::string& id);

 private:
  struct Holder {
    Holder(Transactions& coordinator, std::string transactional_id);

    std::string id;
    std::int32_t epoch = 0;
    Duration timeout{0};
    // The transaction that is open or being marked, and where its markers must still go.
    Verdict* verdict = nullptr;
    std::vector<Partition*> unmarked;
    Timestamp times_out_at = 0;
    kernel::Event write_marker;
    kernel::Event time_out;
  };

  static Status check(const Holder& holder, const Epoch& epoch);
  void decide(Holder& holder, Verdict verdict);
  void fence(Holder& holder);
  void write_marker(Holder& holder);

  kernel::Scheduler& scheduler_;
  kernel::Process& brokers_;
  OffsetStore& offsets_;
  kernel::Signal& changed_;
  std::deque<Verdict> verdicts_;
  std::map<std::string, Holder> holders_;
};

}  // namespace weir::broker
