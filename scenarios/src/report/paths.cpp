#include "report/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/time.hpp"
#include "records/record_json.hpp"

namespace weir::report {
namespace {

using Kind = Handling::Kind;

template <class... Arguments>
void say(Stop& stop, std::string_view pattern, const Arguments&... arguments) {
  stop.pattern += pattern;
  (stop.arguments.push_back(fmt::to_string(arguments)), ...);
}

void say_time(Stop& stop, std::string_view lead, StreamTime clock) {
  if (clock.time == no_timestamp) return;
  stop.clock = clock;
  say(stop, lead);
  say(stop, " {}", clock.time);
  if (clock.mover >= 0) say(stop, ", moved there by {r}", clock.mover);
  if (clock.mover == StreamTime::advance) say(stop, ", moved there by an advance of stream time");
  if (clock.limited) say(stop, ", as far as the watermarks of upstream tasks allowed");
}

// `record` is none for what a processor made by itself.
void say_record(Stop& stop, std::string_view lead, std::optional<Index> record) {
  if (!record) return;
  say(stop, lead);
  if (*record != none) say(stop, ": {r}", *record);
}

std::string_view why_nothing_left(const NodeSpec& node, Fate fate) {
  // Its function may have thrown, or ended the process.
  if (fate != Fate::committed) return "gets it, and passes nothing on";
  if (node.children.empty()) return "is where it ends";
  if (node.kind == NodeKind::processor) return "takes it, and forwards nothing for it at once";
  if (node.finds_partners) return "finds no partner for it, and passes nothing on";
  if (node.name.find("-FILTER-") != std::string::npos) return "filters it out";
  return "passes nothing on for it";
}

// Walks the hops that follow from one input record, depth-first.
class Walk {
 public:
  Walk(const Paths& paths, Index record, std::size_t most)
      : paths_(paths), lineage_(paths.lineage()), graph_(paths.graph()), most_(most) {
    const journal::Journal::Input& input = paths.input(record);
    read({input.log, input.offset}, paths.event_log().arrival_of(static_cast<std::size_t>(record)),
         0);
    note_global_stores(input);
    path_.verdict = verdict();
  }

  Path result() && { return std::move(path_); }

 private:
  // The record at `place` has been in the log since the moment `since`.
  void read(Lineage::Place place, std::uint32_t since, int depth) {
    bool unread = place.first->at(place.second).committed();
    const auto [first, end] = lineage_.reads.equal_range(place);
    for (auto each = first; each != end; ++each) {
      const Hop& hop = lineage_.hop(each->second);
      waited(hop, std::exchange(since, hop.event->moment), depth);
      visit(each->second, depth);
      unread = unread && hop.event->fate() == Fate::rolled_back;
    }
    if (unread) still_waits(place.first->name(), since, depth);
    const auto& halts = paths_.event_log().halts;
    const auto found = halts.find({place.first->name(), place.second});
    if (found == halts.end()) return;
    const EventLog::Halt& halt = found->second;
    say(path_.stops.emplace_back(
            Stop{halt.node, depth, "failed", halt.instance, halt.task, Fate::uncommitted}),
        "fails on it: {}", halt.cause);
  }

  WaitLog::Instant instant(std::uint32_t moment) const {
    return {moment, paths_.event_log().time_at(moment)};
  }

  void waited(const Hop& read, std::uint32_t since, int depth) {
    for (const WaitLog::Delay& delay : paths_.event_log().waits.delays(
             read.event->what().task, instant(since), instant(read.event->moment)))
      say_delay(add(read, depth, "waited"), delay);
  }

  void still_waits(const TopicPartition& partition, std::uint32_t since, int depth) {
    const Layout& layout = paths_.application().layout();
    const WaitLog& waits = paths_.event_log().waits;
    for (const auto& [task, instance] : waits.held_back_now()) {
      for (const NodeId source : layout.inputs(task)) {
        if (layout.input_partition(task, source) != partition) continue;
        Stop& stop = path_.stops.emplace_back(Stop{source, depth, "held", instance, task});
        stop.reason = "held back";
        say_delay(stop, waits.lasting_delay(task, instant(since)));
      }
    }
  }

  void say_delay(Stop& stop, const WaitLog::Delay& delay) const {
    stop.waits_for = delay.by;
    say(stop, stop.outcome == "held" ? "has not read it, and is still {}" : "is {}",
        paths_.event_log().waits.in_words(delay));
  }

  void visit(Index index, int depth) {
    if (path_.stops.size() >= most_) path_.cut = true;
    if (path_.cut || !seen_.insert(index).second) return;
    const Hop& hop = lineage_.hop(index);
    const NodeSpec& node = graph_.nodes[hop.node];
    if (node.kind == NodeKind::source) {
      say(add(hop, depth, "read"), "reads it, with time {}", hop.event->number);
    } else if (found_nothing(hop) && clock_of(graph_, hop.node) != hop.node) {
      unmatched(hop, depth);
    } else if (found_nothing(hop) && is_lookup_join(graph_, hop.node)) {
      missed_row(hop, depth);
    } else if (hop.handlings.empty()) {
      const bool passed = hop.first_child != none;
      say(add(hop, depth, passed ? "passed" : "stopped"),
          passed ? "passes it on" : why_nothing_left(node, hop.event->fate()));
    }
    const auto count = [&](auto end, Kind kind) {
      return std::ranges::count(hop.handlings.begin(), end, kind, &Handling::kind);
    };
    for (auto handling = hop.handlings.begin(); handling != hop.handlings.end() && !path_.cut;
         ++handling) {
      if (handling->kind == Kind::dropped)
        dropped(hop, *handling, count(handling, Kind::dropped), depth);
      if (handling->kind == Kind::stored) stored(hop, *handling, depth);
      if (handling->kind == Kind::held) held(hop, *handling, depth);
      if (handling->kind == Kind::released_in_vain) released(hop, *handling, depth);
      if (handling->kind == Kind::wrote) wrote(hop, *handling, depth);
      if (handling->kind == Kind::matched && count(handling, Kind::matched) == 0) {
        const auto partners = count(hop.handlings.end(), Kind::matched);
        say(add(hop, depth, "matched"),
            partners == 1 ? "joins it with {} partner" : "joins it with {} partners", partners);
      }
      path_.cut = path_.cut || path_.stops.size() > most_;
    }
    descend(hop, depth);
  }

  void descend(const Hop& hop, int depth) {
    const int forks = hop.first_child == hop.last_child ? 0 : 1;
    for (Index child = hop.first_child; child != none; child = lineage_.hop(child).next_sibling)
      visit(child, depth + forks);
  }

  // In work that is not committed, the joiner may have thrown, or ended the process.
  static bool found_nothing(const Hop& hop) {
    return hop.handlings.empty() && hop.event->fate() == Fate::committed;
  }

  Stop& add_miss(const Hop& hop, int depth) {
    return add(hop, depth, hop.first_child == none ? "stopped" : "passed");
  }

  void missed_row(const Hop& hop, int depth) {
    using enum MissingRow::Before;
    Stop& stop = add_miss(hop, depth);
    const std::optional<MissingRow> miss = paths_.lookups().missing_row(hop);
    say(stop, "finds no row");
    if (miss) say(stop, " for key {} in {}", miss->key, miss->store);
    say(stop, hop.first_child == none ? ", and passes nothing on" : ", and joins it with null");
    if (!miss) return;
    constexpr auto befores = std::to_array<std::string_view>(
        {"", "; the row had been deleted", "; the row's first version is newer than this record",
         "; a row had come, but is filtered out or has expired",
         "; a row was in the log, but this instance had not read it yet",
         "; a row for that key went to another task"});
    if (miss->before != nothing)
      say_record(stop, befores.at(static_cast<std::size_t>(miss->before)), miss->earlier);
    say_record(stop, "; a row for that key came later", miss->later);
    stop.came_later = miss->later.value_or(none);
    if (miss->before == nothing && !miss->later) say(stop, "; no row for that key ever came");
  }

  void say_partners(Stop& stop, const Hop& hop) const {
    const std::optional<MissingPartner> miss = paths_.lookups().missing_partner(hop);
    if (!miss) return;
    say_record(stop, "; an earlier partner had expired", miss->expired);
    say_record(stop,
               miss->later_joins ? "; a partner came later, and has their result on its own path"
                                 : "; a partner came later, but too late",
               miss->later);
    stop.came_later = miss->later.value_or(none);
    if (miss->expired || miss->later) return;
    say(stop, "; no partner ever came");
    say_record(stop, "; the nearest record with that key is outside the window", miss->nearest);
  }

  // In a join of two streams.
  void unmatched(const Hop& hop, int depth) {
    Stop& stop = add_miss(hop, depth);
    const StoreSpec& others = *store_of(graph_, graph_.nodes[hop.node].looks_up.front());
    const bool late = after(hop.event->number, others.time_windows().grace()) < hop.clock.time;
    say(stop, late ? "finds no partner, and is later than the grace" : "finds no partner so far");
    if (hop.first_child != none) say(stop, "; it is joined with null");
    if (late) say_time(stop, "; stream time was", hop.clock);
    say_partners(stop, hop);
  }

  // A record misses its windows from the earliest on, and `nth` counts them.
  void dropped(const Hop& hop, const Handling& handling, std::int64_t nth, int depth) {
    const bool diverted = handling.reason == DropReason::diverted_as_late;
    Stop& stop = add(hop, depth, diverted ? "diverted" : "dropped");
    stop.reason = weir::to_string(handling.reason);
    say(stop,
        diverted ? "diverts it to the late records" : "drops it: " + std::string(stop.reason));
    if (handling.detail != none)
      say(stop, " ({})", paths_.event_log().causes[static_cast<std::size_t>(handling.detail)]);
    const StoreSpec* store = store_of(graph_, hop.node);
    if ((diverted || handling.reason == DropReason::window_closed) && store != nullptr &&
        store->windows && store->windows->kind() == detail::WindowKind::aligned) {
      const WindowSpec& windows = *store->windows;
      const std::int64_t advance = windows.advance().count();
      const Timestamp before = hop.event->number - windows.size().count();
      const std::int64_t first = before < 0 ? 0 : (before / advance) + 1;
      const Window window = detail::window_at((first + nth) * advance, windows.size());
      stop.window = window;
      stop.until = closing_time(windows, window.end);
      say(stop, "; window [{}, {}) closed at {}", window.start, window.end, stop.until);
    }
    say_time(stop, "; stream time was", handling.clock);
  }

  void stored(const Hop& hop, const Handling& handling, int depth) {
    Stop& stop = add(hop, depth, "stored");
    if (graph_.nodes[hop.node].kind == NodeKind::join) {
      say(stop, "keeps it for partners that come later");
      return;
    }
    say(stop, "stores ");
    say_row(stop, handling.detail);
    if (handling.onward == none) return;
    const Hop& departure = lineage_.hop(handling.onward);
    if (departure.row != handling.detail) {
      say(stop, "; its cache passes that on with later updates, as ");
      say_row(stop, departure.row);
    }
    descend(departure, depth);
  }

  void held(const Hop& hop, const Handling& handling, int depth) {
    const bool for_good = handling.onward == none;
    Stop& stop = add(hop, depth, for_good ? "held" : "stored");
    stop.until = handling.until;
    say(stop, for_good && stop.fate == Fate::committed ? "still holds " : "holds ");
    if (handling.detail == none) say(stop, "it");
    if (handling.detail != none) say_row(stop, handling.detail);
    if (handling.until == no_timestamp) {
      stop.reason = "no partner yet";
      say(stop, " until a partner comes, or the join's window closes");
    } else {
      const bool for_window = handling.detail != none && store_of(graph_, hop.node)->windows;
      stop.reason = for_window ? "window still open" : "time limit not reached";
      say(stop, for_window ? " until its window closes, at {}" : " until stream time is {}",
          handling.until);
    }
    if (!for_good) {
      stop.reason = {};
      released(hop, handling, depth);
      return;
    }
    const auto clock = lineage_.clocks.find({hop.event->what().task, clock_of(graph_, hop.node)});
    if (stop.fate == Fate::committed && clock != lineage_.clocks.end())
      say_time(stop, "; stream time is", clock->second.back().second);
  }

  void released(const Hop& hop, const Handling& handling, int depth) {
    const Hop& onward = lineage_.hop(handling.onward);
    Stop& stop = add(onward, depth, onward.departure ? "released" : "matched");
    stop.node = hop.node;
    if (!onward.departure) {
      say(stop, "joins it with a later partner");
      if (onward.record != none) say(stop, ", {r}", onward.record);
    } else {
      say(stop, "releases ");
      if (onward.row == none) say(stop, "it");
      if (onward.row != none) say_row(stop, onward.row);
      const bool looks_up = is_lookup_join(graph_, hop.node);
      if (onward.clock.time < handling.until) {
        say(stop, looks_up ? " early, as the table is about to forget its version"
                           : " early, as the buffer is full");
      }
      if (handling.until == no_timestamp) say(stop, " with no partner");
      say_time(stop, "; stream time was", onward.clock);
      if (handling.until == no_timestamp && stop.fate == Fate::committed) say_partners(stop, hop);
      if (looks_up && found_nothing(onward)) {
        missed_row(onward, depth);
      } else if (looks_up && !onward.handlings.empty()) {
        say(add(onward, depth, "matched"), "joins it with 1 partner");
      } else if (onward.first_child == none && graph_.nodes[hop.node].finds_partners) {
        say(add(onward, depth, "stopped"),
            why_nothing_left(graph_.nodes[hop.node], onward.event->fate()));
      }
    }
    descend(onward, depth);
  }

  void wrote(const Hop& hop, const Handling& handling, int depth) {
    const std::string& topic = paths_.application().layout().topic_name_of(hop.node);
    Stop& stop = add(hop, depth, "written");
    if (handling.detail == none) {
      stop.outcome = "stopped";
      say(stop, "sends it to {}/{}, where it never arrives", topic, handling.partition);
      return;
    }
    const broker::Partition& log =
        paths_.application().brokers().topics.at({topic, handling.partition});
    const broker::LogEntry& entry = log.at(handling.detail);
    const records::RecordFormat format = paths_.format_at(hop.node);
    stop.written = {&log, handling.detail};
    say(stop, "writes {} = {} to {}/{} at offset {}",
        records::show_bytes(entry.record.key, format.key),
        records::show_bytes(entry.record.value, format.value), topic, handling.partition,
        handling.detail);
    if (stop.fate != Fate::committed && entry.committed())
      say(stop, "; under at-least-once, readers see it all the same");
    if (graph_.nodes[hop.node].repartition && !lineage_.reads.contains(stop.written) &&
        !paths_.event_log().halts.contains({log.name(), handling.detail}) && entry.committed())
      say(stop, "; no task has read it");
    read({&log, handling.detail}, hop.event->moment, depth);
  }

  // Every instance fills these for itself, outside any task.
  void note_global_stores(const journal::Journal::Input& input) {
    for (const Subtopology& part : graph_.subtopologies) {
      if (!part.global || graph_.nodes[part.sources.front()].topic != input.log->name().topic)
        continue;
      for (const NodeId node : part.nodes) {
        Stop& stop = path_.stops.emplace_back(Stop{.node = node, .outcome = "global"});
        const auto& drops = paths_.application().journal().global_drops;
        const auto drop = drops.find({node, input.log->name().partition, input.offset});
        if (drop == drops.end()) {
          say(stop, "takes it for the global store {}, on every instance that runs",
              graph_.stores[part.stores.front()].name);
          continue;
        }
        stop.outcome = "dropped";
        stop.reason = weir::to_string(drop->second);
        say(stop, "drops it: " + std::string(stop.reason));
        break;
      }
    }
  }

  std::string_view verdict() const {
    const auto any = [&](std::string_view outcome) {
      return std::ranges::any_of(path_.stops, [&](const Stop& stop) {
        return stop.fate == Fate::committed && stop.outcome == outcome &&
               (outcome != "written" || !graph_.nodes[stop.node].repartition);
      });
    };
    for (const std::string_view outcome :
         {"dropped", "diverted", "held", "written", "stopped", "stored"}) {
      if (any(outcome)) return outcome;
    }
    if (any("global")) return "stored";
    if (std::ranges::count(path_.stops, "failed", &Stop::outcome) > 0) return "failed";
    return path_.stops.empty() ? "unread" : "uncommitted";
  }

  void say_row(Stop& stop, Index index) const {
    const StoreSpec& store = *store_of(graph_, stop.node);
    const auto& [key, value] = paths_.application().journal().rows[static_cast<std::size_t>(index)];
    say(stop, "{} = {}", records::show_bytes(key, store.key->format()),
        records::show_bytes(value, store.value->format()));
    if (store.windows)
      stop.window = detail::split_windowed_key(key, store.windows->key_size()).second;
  }

  // The reference lasts until the next call.
  Stop& add(const Hop& hop, int depth, std::string_view outcome) {
    return path_.stops.emplace_back(Stop{hop.node, depth, outcome, hop.event->attempt->instance,
                                         hop.event->what().task, hop.event->fate(),
                                         hop.event->moment});
  }

  const Paths& paths_;
  const Lineage& lineage_;
  const Graph& graph_;
  std::size_t most_;
  std::set<Index> seen_;
  Path path_;
};

}  // namespace

records::RecordFormat Paths::format_at(NodeId node) const {
  const NodeSpec& spec = graph().nodes[node];
  if (!spec.repartition) return scenario_.topics.at(spec.topic).format;
  return {spec.key->format(), spec.value->format()};
}

Timestamp Paths::event_time(Index index) const {
  const auto read = lineage_.reads.find({input(index).log, input(index).offset});
  return read == lineage_.reads.end() ? record(index).timestamp
                                      : lineage_.hop(read->second).event->number;
}

Path Paths::path(Index record, std::size_t most_stops) const {
  return Walk(*this, record, most_stops).result();
}

}  // namespace weir::report
