// What a test can read of a simulation.
#pragma once

#include <string>
#include <vector>

#include "checkers/evidence/store_content.hpp"
#include "cluster/seen_record.hpp"
#include "topologies/application.hpp"
#include "weir/detail/driver.hpp"

namespace weir::cluster {

struct PlacedRecord {
  Record record;
  std::int32_t partition = 0;
};

// By partition: the next offset, and LogEntry::written_as of the last record.
using ReadPosition = std::map<std::int32_t, std::pair<Offset, std::uint64_t>>;

// What a read_committed reader that kept up would have got, in the order written. It lasts as long
// as the brokers. `from` moves past it. `layout` is null if no application has the topic.
std::vector<SeenRecord> read_topic(const broker::Cluster& brokers, const std::string& topic,
                                   ReadPosition& from, const TopicLayout* layout = nullptr);
// The unexpired content of all partitions. Throws InvalidStep for a store that cannot be read.
std::vector<PlacedRecord> read_store(const topologies::Application& application,
                                     const std::string& store);
// Adds one partition's.
void add_entries(const StoreSpec& store, checkers::StoreContent content, std::int32_t partition,
                 std::vector<PlacedRecord>& entries);
// Adds how often the effect has happened, by id.
void count_effects(const journal::Journal& journal, const std::string& name,
                   std::map<std::string, std::int64_t>& times);

std::vector<SeenRecord> views_of(const std::vector<PlacedRecord>& records);
inline detail::RawRecord raw_view_of(const RecordView& record, std::int32_t partition) {
  return {record.key, record.value, record.timestamp, record.headers, partition};
}
void hand_over(const std::vector<SeenRecord>& records, const detail::TakeRecords& take);

// Shows text, JSON and numbers as they are, and all else in hex.
std::string print_plainly(std::optional<BytesView> bytes, const Format& format);

}  // namespace weir::cluster
