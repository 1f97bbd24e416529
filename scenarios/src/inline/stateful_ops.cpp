#include <array>
#include <optional>
#include <type_traits>

#include "inline/aggregates.hpp"
#include "inline/ops.hpp"
#include "topology/graph.hpp"

namespace weir::inlined {
namespace {

WindowSpec read_shape(const document::Field& window) {
  constexpr auto types =
      std::to_array<std::string_view>({"tumbling", "hopping", "sliding", "session"});
  // A misspelt "type" is better reported as such than as a missing one.
  if (!window.find("type"))
    window.allow_only({"type", "size", "advance", "gap", "grace", "retention"});
  const std::string_view type = types.at(window.at("type").choice("window type", types));
  std::vector<std::string_view> fields = {"type", type == "session" ? "gap" : "size", "grace",
                                          "retention"};
  if (type == "hopping") fields.emplace_back("advance");
  window.allow_only(fields);

  const Duration size = window.at(fields[1]).duration();
  if (type == "hopping") return hopping(size, window.at("advance").duration());
  if (type == "session") return {detail::WindowKind::session, size};
  return type == "sliding" ? sliding(size) : tumbling(size);
}

WindowSpec read_windows(const document::Field& window) {
  try {
    WindowSpec windows = read_shape(window);
    if (const auto grace = window.find("grace")) windows = windows.grace(grace->duration());
    if (const auto kept = window.find("retention")) windows = windows.retention(kept->duration());
    return windows;
  } catch (const TopologyError& error) {
    window.fail(error.what());
  }
}

class Aggregate {
 public:
  Aggregate(const document::Field& node, const DeclaredTopics& topics)
      : function_(read_aggregate_function(node.at("fn"))), store_(read_store_name(node)) {
    if (const auto of = node.find("of")) of_ = read_expression(*of);
    if (const auto by = node.find("by")) by_ = read_key_expression(*by);
    if (const auto window = node.find("window")) {
      same_windows_ = window->is_string();
      if (same_windows_) {
        if (window->string() != "same") window->fail_expecting("an object or \"same\"");
      } else {
        windows_ = read_windows(*window);
      }
    }
    if (const auto late = node.find("late_to")) {
      if (same_windows_) late->fail("late records are diverted at the aggregate before this one");
      if (!windows_) late->fail("a record can be late only for a window");
      late_to_ = read_topic(*late, topics);
    }
    if (const auto emit = node.find("emit")) {
      if (emit->choice("emit strategy",
                       std::to_array<std::string_view>({"on_update", "on_close"})) == 0)
        return;
      if (!windows_ && !same_windows_) emit->fail("only a window can close");
      emit_ = EmitStrategy::on_close;
      if (windows_) windows_ = windows_->emit(emit_);
    }
  }

  Output operator()(StreamsBuilder& /*builder*/, const Output& input) const {
    if (same_windows_) {
      return std::visit([&](const auto& table) { return regroup_windows(table, input); },
                        input.table());
    }
    if (input.is_table()) {
      return std::visit([&](const auto& table) { return regroup(table); }, input.table());
    }
    return std::visit([&](const auto& stream) { return group(stream, input); }, input.stream());
  }

 private:
  template <class K>
  std::function<Json(const K&, const Json&, Json)> applied(Json (*function)(Json,
                                                                            const Json&)) const {
    return [function, of = of_](const K& key, const Json& value, Json so_far) {
      return of ? function(std::move(so_far), of(inner_key(key), value))
                : function(std::move(so_far), value);
    };
  }

  template <class K>
  Materialized<K, Json> stored() const {
    return {.store = store_, .value_serde = value_serde_for(function_.encoding)};
  }

  template <class K>
  Output regroup(const Table<K>& table) const {
    if (!by_ || windows_ || function_.subtract == nullptr) {
      throw TopologyError(
          "aggregating a table takes 'by', no window, and one of count, sum and list; or, for "
          "the results of windows, \"window\": \"same\"");
    }
    const auto selector = [by = *by_](const K& key, const Json& value) {
      return std::pair(by(key, value), value);
    };
    return Output().with(table.group_by(selector, {.key_serde = key_serde_for(Encoding::string)})
                             .aggregate(function_.initial, applied<Json>(function_.add),
                                        applied<Json>(function_.subtract), stored<Json>()));
  }

  template <class K>
  Output regroup_windows(const Table<K>& table, const Output& input) const {
    if constexpr (is_windowed<K>) {
      const auto selector = [by = by_](const K& key, const Json& value) {
        return by ? (*by)(key, value) : Json("all");
      };
      return Output{.window_sizes = {input.window_sizes.back()}}.with(
          fold<Json>(table.group_by_window(selector, {.key_serde = key_serde_for(Encoding::string)})
                         .emit(emit_)));
    } else {
      throw TopologyError("the window 'same' needs an aggregate with a window before it");
    }
  }

  template <class K>
  Output group(const Stream<K>& stream, const Output& input) const {
    const Serde<Json> text = key_serde_for(Encoding::string);
    if (by_) return window(stream.group_by(*by_, {.key_serde = text}), {});
    return window(stream.group_by_key({.key_serde = new_key_serde<K>(input)}),
                  {.window_sizes = input.window_sizes});
  }

  template <class K>
  Output window(const KGroupedStream<K, Json>& grouped, const Output& keys) const {
    if (!windows_) return keys.with(fold<K>(grouped));
    if constexpr (std::is_same_v<K, TwiceWindowedKey>) {
      throw TopologyError(
          "the key already has two windows, the most that an inline topology allows; 'by' gives a "
          "key with none");
    } else {
      Output output = keys;
      output.window_sizes.push_back(windows_->key_size());
      if (windows_->key_size() == variable_size) {
        const auto merger = [merge = function_.merge](const K& /*key*/, const Json& earlier,
                                                      const Json& later) {
          return merge(earlier, later);
        };
        return output.with(
            diverting_late(grouped.windowed_by(detail::Access::make<SessionWindows>(*windows_)),
                           keys)
                .aggregate(function_.initial, applied<K>(function_.add), merger, stored<K>()));
      }
      return output.with(fold<K>(diverting_late(grouped.windowed_by(*windows_), keys)));
    }
  }

  template <template <class, class> class Kind, class K>
  Kind<K, Json> diverting_late(const Kind<K, Json>& windowed, const Output& keys) const {
    if (!late_to_) return windowed;
    return windowed.divert_late([to = *late_to_, sizes = keys.window_sizes](const Stream<K>& late) {
      write(late, to, sizes);
    });
  }

  // A count is an aggregate too, so that its results are JSON. Its names and bytes are count()'s.
  template <class K>
  auto fold(const auto& grouped) const {
    return grouped.aggregate(function_.initial, applied<K>(function_.add), stored<K>());
  }

  AggregateFunction function_;
  std::string store_;
  // Empty for the value itself.
  Expression of_;
  std::optional<Evaluate> by_;
  std::optional<WindowSpec> windows_;
  // It aggregates a table's results in the windows that they have.
  bool same_windows_ = false;
  EmitStrategy emit_ = EmitStrategy::on_update;
  std::optional<TopicSerdes> late_to_;
};

}  // namespace

AddNode read_aggregate(const document::Field& node, const DeclaredTopics& topics) {
  return Aggregate(node, topics);
}

std::string read_store_name(const document::Field& node) {
  const std::optional<document::Field> store = node.find("store");
  return store ? store->topic_name() : "";
}

AddNode read_suppress(const document::Field& node, const DeclaredTopics& /*topics*/) {
  const bool timed =
      node.at("until").choice(
          "suppression", std::to_array<std::string_view>({"window_closes", "time_limit"})) == 1;
  if (const auto wait = node.find("wait"); wait && !timed)
    wait->fail("only a 'time_limit' has a wait");
  Suppressed how = timed ? until_time_limit(node.at("wait").duration()) : until_window_closes();
  how = how.stored_in(read_store_name(node));
  if (const auto bound = node.find("max_records"))
    how = how.max_records(static_cast<std::size_t>(bound->integer(0)));
  if (const auto when_full = node.find("when_full")) {
    if (when_full->choice("strategy",
                          std::to_array<std::string_view>({"emit_early", "shut_down"})) == 1) {
      how = how.shut_down_when_full();
    } else if (!timed) {
      when_full->fail("a final result cannot be sent early; use 'shut_down' or a 'time_limit'");
    }
  }
  return [how, timed](StreamsBuilder& /*builder*/, const Output& input) {
    const AnyTable& table = input.table();
    if (!timed && input.window_sizes.empty())
      throw TopologyError("'window_closes' needs an aggregate with a window before it");
    return std::visit([&](const auto& rows) { return input.with(rows.suppress(how)); }, table);
  };
}

}  // namespace weir::inlined
