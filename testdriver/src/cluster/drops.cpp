#include "cluster/drops.hpp"

#include <fmt/format.h>

#include "direct/run.hpp"
#include "instance/drop_report.hpp"

namespace weir::cluster {
namespace {

// What the report says of a record besides its place.
std::string with_key(const Layout& layout, const std::string& topic, std::optional<BytesView> key,
                     const checkers::Printer& print) {
  const std::vector<NodeSpec>& nodes = layout.graph().nodes;
  NodeId source = 0;
  while (nodes[source].kind != NodeKind::source || layout.topic_name_of(source) != topic) ++source;
  return fmt::format(", with key {}", print(key, nodes[source].key->format()));
}

void tell(instance::DropReport& report, const Layout& layout, const journal::TaskEvent& done) {
  using enum journal::TaskEvent::Kind;
  if (done.kind == consumed) report.consumed(done.task, done.subject, done.number);
  if (done.kind == time_reached) report.time_reached(done.task, done.subject, done.number);
  if (done.kind == limit_reached) report.limit_reached(done.task, done.subject, done.number);
  if (done.kind == dropped) report.dropped(done.task, done.subject, done.reason, done.number);
  if (done.kind != record_reached) return;
  const Origin origin{layout.topic(done.origin_topic).name, done.task.partition,
                      done.origin_offset};
  report.record_reached(done.task, done.subject, done.number, done.has_key,
                        origin.offset < 0 ? Origin() : origin);
}

std::vector<std::string> drops_of(const topologies::Application& application,
                                  const topologies::Release& release,
                                  const checkers::Printer& print) {
  const Layout& layout = release.layout;
  instance::DropReport report(layout.graph(), [&](const TopicPartition& partition, Offset offset) {
    // Which record had that offset is not known once the log has been replaced.
    if (application.brokers().topics.history(partition).size() > 1) return std::string();
    const Record& record = application.brokers().topics.at(partition).at(offset).record;
    return with_key(layout, partition.topic, record.key, print);
  });

  checkers::for_each_committed(application.journal(),
                               [&](const journal::Attempt& by, const journal::TaskEvent& done) {
                                 if (by.release == release.number) tell(report, layout, done);
                               });
  if (release.number != application.journal().release) return report.lines();
  for (const auto& [place, reason] : application.journal().global_drops) {
    const auto& [node, partition, offset] = place;
    report.dropped_from_global(node, reason, partition, offset);
  }
  return report.lines();
}

}  // namespace

std::vector<std::string> report_drops(const topologies::Application& application,
                                      const checkers::Printer& print) {
  std::vector<std::string> lines;
  for (const topologies::Release& release : application.releases()) {
    for (std::string& line : drops_of(application, release, print))
      lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<std::string> report_drops(direct::Run& run, const checkers::Printer& print) {
  const Layout& layout = run.layout();
  instance::DropReport report(layout.graph(), [&](const TopicPartition& partition, Offset offset) {
    direct::TopicLog::Reader reader =
        run.log().reader(run.topic_named(partition.topic), partition.partition);
    while (reader.head()->offset < offset) reader.pop();
    return with_key(layout, partition.topic, reader.head()->view().key, print);
  });
  for (const journal::TaskEvent& done : run.surroundings().events()) tell(report, layout, done);
  return report.lines();
}

}  // namespace weir::cluster
