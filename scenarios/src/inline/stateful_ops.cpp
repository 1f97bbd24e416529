#include <array>
#include <optional>
#include <type_traits>

#include "inline/aggregates.hpp"
#include "inline/ops.hpp"
#include "inline/serdes.hpp"

namespace weir::ops {
namespace {

// For an option of which only one value is implemented.
void require_choice(const Field& option, std::string_view what, std::string_view supported,
                    std::initializer_list<std::string_view> planned) {
  option.choice(what, std::array{supported}, planned);
}

std::string read_store_name(const Field& node) {
  const std::optional<Field> store = node.find("store");
  return store ? store->topic_name() : "";
}

TimeWindows read_windows(const Field& window) {
  if (const auto type = window.find("type")) {
    require_choice(*type, "window type", "tumbling", {"hopping", "sliding", "session"});
  }
  window.allow_only({"type", "size", "grace", "retention"});
  window.at("type");
  try {
    TimeWindows windows = tumbling(window.at("size").duration());
    if (const auto grace = window.find("grace")) windows = windows.grace(grace->duration());
    if (const auto kept = window.find("retention")) windows = windows.retention(kept->duration());
    return windows;
  } catch (const TopologyError& error) {
    window.fail(error.what());
  }
}

class Aggregate {
 public:
  explicit Aggregate(const Field& node)
      : function_(read_aggregate_function(node.at("fn"))), store_(read_store_name(node)) {
    if (const auto of = node.find("of")) of_ = read_expression(*of);
    if (const auto by = node.find("by")) by_ = read_key_expression(*by);
    if (const auto window = node.find("window")) windows_ = read_windows(*window);
    if (const auto emit = node.find("emit")) {
      require_choice(*emit, "emit strategy", "on_update", {"on_close"});
    }
  }

  Output operator()(StreamsBuilder& /*builder*/, const Output& input) const {
    if (input.is_table()) {
      throw TopologyError("aggregating a table is not supported yet; to_stream gives its updates");
    }
    return std::visit([&](const auto& stream) { return group(stream, input); }, input.stream());
  }

 private:
  template <class K>
  Output group(const Stream<K>& stream, const Output& input) const {
    const Serde<Json> text = key_serde_for(Encoding::string);
    if (by_) return window(stream.group_by(*by_, {.key_serde = text}), {});
    Grouped<K, Json> with;
    if constexpr (!is_windowed<K>) {
      if (input.has_new_key) with.key_serde = text;
    }
    return window(stream.group_by_key(with), {.window_sizes = input.window_sizes});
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
      output.window_sizes.push_back(windows_->size());
      return output.with(fold<K>(grouped.windowed_by(*windows_)));
    }
  }

  // A count is an aggregate too, so that its results are JSON. Its names and bytes are count()'s.
  template <class K>
  auto fold(const auto& grouped) const {
    return grouped.aggregate(
        function_.initial,
        [add = function_.add, of = of_](const K& key, const Json& value, Json so_far) {
          return of ? add(std::move(so_far), of(inner_key(key), value))
                    : add(std::move(so_far), value);
        },
        Materialized<K, Json>{.store = store_, .value_serde = value_serde_for(function_.encoding)});
  }

  AggregateFunction function_;
  std::string store_;
  // Empty for the value itself.
  Expression of_;
  std::optional<Evaluate> by_;
  std::optional<TimeWindows> windows_;
};

}  // namespace

AddNode read_aggregate(const Field& node, const DeclaredTopics& /*topics*/) {
  return Aggregate(node);
}

AddNode read_suppress(const Field& node, const DeclaredTopics& /*topics*/) {
  require_choice(node.at("until"), "suppression", "window_closes", {"time_limit"});
  if (const auto wait = node.find("wait")) wait->fail("only a 'time_limit' has a wait");
  for (const std::string_view name : {"max_records", "when_full"}) {
    if (const auto bound = node.find(name)) bound->fail("a bounded buffer is not supported yet");
  }
  const std::string store = read_store_name(node);
  const Suppressed how =
      store.empty() ? until_window_closes() : until_window_closes().stored_in(store);
  return [how](StreamsBuilder& /*builder*/, const Output& input) {
    return std::visit(
        [&]<class K>(const Table<K>& table) -> Output {
          if constexpr (is_windowed<K>) {
            return input.with(table.suppress(how));
          } else {
            throw TopologyError("'window_closes' needs an aggregate with a window before it");
          }
        },
        input.table());
  };
}

}  // namespace weir::ops
