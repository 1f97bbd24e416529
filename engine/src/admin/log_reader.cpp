#include "admin/log_reader.hpp"

#include <fmt/format.h>

namespace weir::admin {

OffsetRanges readable_ranges(Connection& connection,
                             const std::vector<TopicPartition>& partitions) {
  if (partitions.empty()) return {};
  const auto ends = connection.fetch([&] { return connection.admin().stable_ends(partitions); });
  const auto whole = connection.fetch([&] { return connection.admin().offset_ranges(partitions); });
  OffsetRanges ranges;
  for (std::size_t i = 0; i < partitions.size(); ++i)
    ranges[partitions[i]] = {whole[i].start, std::max(whole[i].start, ends.at(partitions[i]))};
  return ranges;
}

LogReader::LogReader(Connection& connection, const OffsetRanges& ranges)
    : connection_(connection), consumer_(connection.log().make_consumer("weir-reader")) {
  for (const auto& [partition, range] : ranges) {
    if (range.start < range.end)
      inputs_.push_back({partition, range.end, consumer_->open(partition, range.start)});
  }
  for (Input& input : inputs_) refill(input);
}

bool LogReader::next() {
  if (current_ != nullptr) refill(*current_);
  current_ = heads_.empty() ? nullptr : heads_.extract(heads_.begin()).mapped();
  return current_ != nullptr;
}

void LogReader::refill(Input& input) {
  PartitionReader& reader = *input.reader;
  const auto read = [&] {
    const ReadState state = reader.position() < input.end ? reader.next() : ReadState::waiting;
    if (state == ReadState::record && reader.record().offset < input.end) {
      heads_.emplace(reader.record().timestamp, &input);
      return Status();
    }
    if (reader.position() >= input.end) return Status();
    const std::string place = fmt::format("{}/{} at offset {}", input.partition.topic,
                                          input.partition.partition, reader.position());
    return state == ReadState::out_of_range
               ? Status::refused(place + " was deleted before it could be read")
               : Status::retry("cannot read " + place);
  };
  if (!read().ok()) connection_.retry(read);
}

}  // namespace weir::admin
