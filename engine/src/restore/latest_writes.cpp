#include "restore/latest_writes.hpp"

#include "base/binary.hpp"
#include "restore/checkpoint.hpp"

namespace weir::restore {

LatestWrites::LatestWrites(Database* database, const std::string& store)
    : database_(database), prefix_(checkpoint_key(store) + '\0') {}

bool LatestWrites::admit(const RecordView& record, std::int32_t partition) {
  if (!record.key) return true;
  const auto [entry, is_new] = pending_.try_emplace(prefix_ + Bytes(*record.key));
  auto& [key, latest] = *entry;
  if (!is_new || (database_ != nullptr && database_->get(key, latest))) {
    BinaryReader reader(latest);
    const auto other = reader.get<std::int32_t>();
    if (other != partition &&
        std::pair(reader.get<Timestamp>(), other) > std::pair(record.timestamp, partition))
      return false;
  }
  latest.clear();
  put_int(latest, partition);
  put_int(latest, record.timestamp);
  return true;
}

void LatestWrites::drain_into(WriteBatch& batch) {
  for (const auto& [key, latest] : pending_) batch.add({Mutation::Kind::put, key, latest});
  pending_.clear();
}

void LatestWrites::erase_all(WriteBatch& batch) const {
  Bytes end = prefix_;
  ++end.back();
  batch.add({Mutation::Kind::erase_range, prefix_, end});
}

}  // namespace weir::restore
