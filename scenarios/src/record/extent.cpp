#include "record/extent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace weir::record {
namespace {

// A busy application may never stand still.
constexpr int most_attempts = 10;

std::optional<Timestamp> time_of(std::string_view flag, const std::optional<std::string>& text) {
  return text ? std::optional(document::time_in(flag, *text)) : std::nullopt;
}

struct Topics {
  std::vector<TopicPartition> globals;
  std::vector<TopicPartition> inputs;
  std::vector<TopicPartition> outputs;
  std::vector<TopicPartition> changelogs;
  std::vector<TopicPartition> repartitions;
};

Topics sort_topics(const admin::Deployment& deployment, const Request& request, Extent& extent) {
  const Layout& layout = deployment.layout();
  const std::vector<std::string> read = external_sources(layout.graph());
  std::set<std::string> written;
  for (const NodeSpec& node : layout.graph().nodes) {
    if (node.kind == NodeKind::sink && !node.repartition) written.insert(node.topic);
  }

  Topics topics;
  for (const TopicLayout& topic : layout.topics()) {
    const std::vector<TopicPartition> partitions = deployment.partitions(topic.name);
    const auto add_to = [&](auto& list) {
      list.insert(list.end(), partitions.begin(), partitions.end());
    };
    if (topic.role == TopicRole::repartition) add_to(topics.repartitions);
    if (topic.role == TopicRole::changelog && request.state) add_to(topics.changelogs);
    if (topic.role != TopicRole::external) continue;
    const bool is_read = std::ranges::count(read, topic.name) > 0;
    if (!written.contains(topic.name)) {
      if (is_read) add_to(topic.global ? topics.globals : topics.inputs);
      continue;
    }
    if (request.outputs) add_to(topics.outputs);
    if (request.outputs && partitions.empty())
      extent.notes.push_back(fmt::format("the output topic '{}' does not exist", topic.name));
    if (!is_read) continue;
    if (!topic.global) add_to(topics.repartitions);
    extent.notes.push_back(fmt::format(
        "the topology writes '{}' itself, so that is not recorded as an input", topic.name));
  }
  return topics;
}

// Markers take offsets too, so only reading can tell.
bool has_unread_records(admin::Connection& connection, admin::OffsetRanges ranges,
                        const admin::Deployment::Committed& committed) {
  for (auto& [partition, range] : ranges) {
    if (committed.contains(partition))
      range.start = std::max(range.start, committed.at(partition).offset);
  }
  return admin::LogReader(connection, ranges).next();
}

// Kafka has no snapshot of several topics. But if the offsets are equal before and after a read,
// nothing was committed during it.
void look_at_application(admin::Connection& connection, const admin::Deployment& deployment,
                         const Topics& topics, Extent& extent) {
  extent.committed = deployment.committed();
  bool in_flight = false;
  bool moves = false;
  for (int look = 0; look < most_attempts && !extent.at_rest; ++look) {
    extent.outputs = admin::readable_ranges(connection, topics.outputs);
    extent.changelogs = deployment.changelog_ranges(topics.changelogs);
    in_flight = has_unread_records(
        connection, admin::readable_ranges(connection, topics.repartitions), extent.committed);
    const admin::Deployment::Committed before =
        std::exchange(extent.committed, deployment.committed());
    moves = moves || before != extent.committed;
    extent.at_rest = !in_flight && before == extent.committed;
  }
  if (in_flight && !moves && !extent.committed.empty()) {
    extent.notes.emplace_back(
        "the application has not read all that it has written to its repartition topics, and those "
        "are not recorded; if it is stuck there, start from before its committed offsets");
  }
}

void narrow(OffsetRange& range, std::optional<Offset> from, std::optional<Offset> to) {
  range.start = std::clamp(from.value_or(range.start), range.start, range.end);
  range.end = std::clamp(to.value_or(range.end), range.start, range.end);
}

}  // namespace

void check_range(const Request& request) {
  const auto from = time_of("--from-time", request.from_time);
  const auto to = time_of("--to-time", request.to_time);
  if (from && to && *to <= *from) throw UsageError("--to-time must be after --from-time");
  if (request.from_offset && request.to_offset && *request.to_offset <= *request.from_offset)
    throw UsageError("--to-offset is the first offset left out, and must be above --from-offset");
}

void narrow_to_times(admin::Connection& connection, admin::OffsetRanges& ranges,
                     std::optional<Timestamp> from, std::optional<Timestamp> to) {
  const auto keys = std::views::keys(ranges);
  const std::vector<TopicPartition> partitions(keys.begin(), keys.end());
  const auto offsets_at = [&](std::optional<Timestamp> time) {
    if (!time || partitions.empty()) return kafka::KafkaAdmin::Offsets();
    return connection.fetch([&] { return connection.admin().offsets_at(partitions, *time); });
  };
  const kafka::KafkaAdmin::Offsets starts = offsets_at(from);
  const kafka::KafkaAdmin::Offsets ends = offsets_at(to);
  for (auto& [partition, range] : ranges) {
    if (from) narrow(range, starts.contains(partition) ? starts.at(partition) : range.end, {});
    if (ends.contains(partition)) narrow(range, {}, ends.at(partition));
  }
}

Extent find_extent(admin::Connection& connection, const admin::Deployment& deployment,
                   const Request& request) {
  Extent extent;
  const Topics topics = sort_topics(deployment, request, extent);
  const bool follows_application = request.outputs || request.state || request.from_committed;
  if (follows_application) look_at_application(connection, deployment, topics, extent);
  if (follows_application && extent.committed.empty()) {
    const std::string lack = fmt::format(
        "application '{}' has committed no offset; is -X application.id=... missing? If its "
        "offsets have expired, start it first.",
        deployment.layout().application_id());
    if (request.state) throw UsageError(lack);
    extent.notes.push_back(lack);
  }

  extent.globals = admin::readable_ranges(connection, topics.globals);
  extent.inputs = admin::readable_ranges(connection, topics.inputs);
  narrow_to_times(connection, extent.inputs, time_of("--from-time", request.from_time),
                  time_of("--to-time", request.to_time));
  Offset unread = 0;
  for (auto& [partition, range] : extent.inputs) {
    const auto found = extent.committed.find(partition);
    const Offset done = found == extent.committed.end() ? 0 : found->second.offset;
    narrow(range, request.from_committed ? done : request.from_offset, request.to_offset);
    // What the application has not read has no outputs to expect.
    if (request.outputs && !extent.committed.empty()) {
      unread += std::max<Offset>(range.end - std::max(done, range.start), 0);
      narrow(range, {}, done);
    }
    extent.starts_late = extent.starts_late || range.start > 0;
    extent.ends_early = extent.ends_early || range.end < done;
  }
  if (unread > 0) {
    extent.notes.push_back(
        fmt::format("{} offsets that the application has not committed are left out, as they have "
                    "no outputs yet",
                    unread));
  }
  return extent;
}

}  // namespace weir::record
