// A run as the page's scripts read it. Times are strings, as JavaScript's numbers would round them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "records/record_json.hpp"
#include "report/page.hpp"
#include "report/paths.hpp"

namespace weir::report {
namespace {

constexpr std::size_t most_stops_on_page = 300;

// A JSON array, written an item at a time.
class List {
 public:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!items_.empty()) items_ += ',';
    fmt::format_to(std::back_inserter(items_), format, std::forward<Arguments>(arguments)...);
  }
  std::string text() const { return '[' + items_ + ']'; }

 private:
  std::string items_;
};

// Numbers texts in the order that they first come, since a long run repeats few of them often.
class Table {
 public:
  std::size_t number(const std::string& text) {
    const auto [found, fresh] = numbers_.try_emplace(text, numbers_.size());
    if (fresh) list_.add("{}", script_string(text));
    return found->second;
  }
  std::string text() const { return list_.text(); }

 private:
  std::unordered_map<std::string, std::size_t> numbers_;
  List list_;
};

std::string windows_of(const Graph& graph, NodeId node) {
  const StoreSpec* store = store_of(graph, node);
  if (store == nullptr || !store->windows) return "null";
  constexpr auto kinds = std::to_array({"aligned", "sliding", "session", "join", "free"});
  const WindowSpec& windows = *store->windows;
  return fmt::format(R"({{"kind":"{}","size":"{}","advance":"{}","grace":"{}"}})",
                     kinds.at(static_cast<std::size_t>(windows.kind())), windows.size().count(),
                     windows.advance().count(), windows.grace().count());
}

std::string nodes_of(const Graph& graph) {
  List nodes;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const NodeSpec& node = graph.nodes[id];
    List stores;
    for (const StoreId store : node.stores)
      stores.add("{}", script_string(graph.stores[store].name));
    const auto part = std::ranges::find_if(graph.subtopologies, [&](const Subtopology& each) {
      return std::ranges::count(each.nodes, id) > 0;
    });
    nodes.add(
        R"({{"name":{},"topic":{},"source":{},"part":{},"children":[{}],"looksUp":[{}],"stores":{},"windows":{}}})",
        script_string(node.name), script_string(node.topic), node.kind == NodeKind::source,
        part - graph.subtopologies.begin(), fmt::join(node.children, ","),
        fmt::join(node.looks_up, ","), stores.text(), windows_of(graph, id));
  }
  return nodes.text();
}

std::string stream_times_of(const Paths& paths) {
  List clocks;
  for (const auto& [owner, rises] : paths.lineage().clocks) {
    const StoreSpec* store = store_of(paths.graph(), owner.second);
    if (store == nullptr || !store->windows) continue;
    List points;
    for (const auto& [arrived, clock] : rises) points.add(R"({},"{}")", arrived, clock.time);
    clocks.add(R"({{"task":"{}","node":{},"rises":{}}})", to_string(owner.first), owner.second,
               points.text());
  }
  return clocks.text();
}

// Those that nothing else on the timeline shows.
std::string step_in_words(const format::Action& action) {
  if (const auto* produce = std::get_if<step::Produce>(&action))
    return fmt::format("produce {}{}", produce->records.size(),
                       produce->aborted ? ", aborted" : "");
  if (const auto* advance = std::get_if<step::Advance>(&action))
    return fmt::format("{} ms pass", advance->by.count());
  if (const auto* advance = std::get_if<step::AdvanceStreamTime>(&action))
    return fmt::format("stream time advances to {}", advance->to);
  return {};
}

std::string timeline_of(const Paths& paths) {
  const EventLog& event_log = paths.event_log();
  List incidents;
  for (const auto& [moment, instance, transition, words] : event_log.incidents) {
    incidents.add(R"([{},{},{},"{}","{}"])", moment, instance, script_string(words),
                  faults::in_words(transition.from), faults::in_words(transition.to));
  }
  List moves;
  for (const auto& [moment, instance, task, phase] : event_log.moves) {
    constexpr auto phases = std::to_array({"opened", "restoring", "started", "closed"});
    moves.add(R"([{},{},"{}","{}"])", moment, instance, to_string(task),
              phases.at(static_cast<std::size_t>(phase)));
  }
  List attempts;
  for (std::size_t index = 0; index < event_log.attempts.size(); ++index) {
    const auto [from, to] = event_log.attempts[index];
    if (from == 0) continue;
    const journal::Attempt& attempt = paths.application().journal().attempts[index];
    attempts.add(R"([{},{},{},"{}",{},{}])", from, to == 0 ? event_log.moments + 1 : to,
                 attempt.instance, name_of(fate_of(attempt)),
                 std::ranges::count(attempt.events, journal::TaskEvent::Kind::consumed,
                                    &journal::TaskEvent::kind),
                 attempt.outputs.landed);
  }
  List steps;
  for (std::size_t index = 0; index < event_log.steps.size(); ++index) {
    steps.add("[{},{}]", event_log.steps[index],
              script_string(step_in_words(paths.scenario().steps[index].action)));
  }
  List clock;
  for (const auto& [moment, time] : event_log.clock) clock.add(R"([{},"{}"])", moment, time);
  return fmt::format(
      R"({{"moments":{},"transactional":{},"incidents":{},"moves":{},"attempts":{},"steps":{},"clock":{}}})",
      event_log.moments, paths.application().settings().exactly_once, incidents.text(),
      moves.text(), attempts.text(), steps.text(), clock.text());
}

// A path is its shape, which many records share, and then the arguments of all its stops.
std::string shape_of(const Path& path) {
  std::string shape = fmt::format("{}|{}", path.verdict, path.cut ? "cut" : "");
  for (const Stop& stop : path.stops) {
    shape += fmt::format("\n{}|{}|{}|{}|{}|{}|{}", stop.node, stop.depth, stop.outcome,
                         name_of(stop.fate), stop.instance, stop.task ? to_string(*stop.task) : "",
                         stop.pattern);
  }
  return shape;
}

// Whether the failure names its key, or a window of a key that it went to.
bool is_named(const Path& path, const std::string& key,
              const std::optional<checkers::Failure>& failure) {
  if (!failure) return false;
  const std::string& message = failure->message;
  const auto names = [&](const std::string& text) {
    const std::size_t at = text.starts_with('"') ? message.find(text) : std::string::npos;
    return at != std::string::npos && message[at + text.size()] != '@';
  };
  return names(key) || std::ranges::any_of(path.stops, [&](const Stop& stop) {
           return stop.window && !stop.arguments.empty() && names(stop.arguments.front());
         });
}

}  // namespace

std::string run_data(const Paths& paths, const std::optional<checkers::Failure>& failure) {
  Table texts;
  Table shapes;
  List records;
  List named;
  for (Index index = 0; index < paths.size(); ++index) {
    const Path path = paths.path(index, most_stops_on_page);
    const auto& [topic, partition] = paths.input(index).log->name();
    const Record& record = paths.record(index);
    const std::string key = records::show_bytes(record.key, paths.format(index).key);
    if (is_named(path, key, failure)) named.add("{}", index);
    const bool was_read = !path.stops.empty() && path.stops.front().moment != 0;
    // In this order, so that the texts are numbered alike with every compiler.
    std::vector<std::size_t> row{
        shapes.number(shape_of(path)),
        texts.number(key),
        texts.number(records::show_bytes(record.value, paths.format(index).value)),
        texts.number(std::to_string(paths.event_time(index))),
        texts.number(fmt::format("{}/{}", topic, partition)),
        static_cast<std::size_t>(paths.input(index).offset),
        was_read ? path.stops.front().moment : 0};
    for (const Stop& stop : path.stops) {
      for (const std::string& argument : stop.arguments) row.push_back(texts.number(argument));
    }
    records.add("[{}]", fmt::join(row, ","));
  }
  return fmt::format(
      R"({{"nodes":{},"timeline":{},"streamTimes":{},"named":{},"shapes":{},"texts":{},"records":{}}})",
      nodes_of(paths.graph()), timeline_of(paths), stream_times_of(paths), named.text(),
      shapes.text(), texts.text(), records.text());
}

}  // namespace weir::report
