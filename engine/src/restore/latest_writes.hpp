#pragma once

#include <map>
#include <string>

#include "base/record.hpp"
#include "ports/storage.hpp"

namespace weir::restore {

// Once a topic has gained partitions, a key can have an old row in one and a newer row in another.
// While a global table catches up, this keeps each key's partition and timestamp beside its data.
class LatestWrites {
 public:
  // With no database, it keeps them in memory.
  LatestWrites(Database* database, const std::string& store);

  // False if another partition has had a later record with that key. Added partitions win ties.
  bool admit(const RecordView& record, std::int32_t partition);
  void drain_into(WriteBatch& batch);
  void erase_all(WriteBatch& batch) const;

 private:
  Database* database_;
  Bytes prefix_;
  std::map<Bytes, Bytes> pending_;
};

}  // namespace weir::restore
