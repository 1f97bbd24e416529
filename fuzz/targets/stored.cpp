#include <algorithm>
#include <functional>
#include <vector>

#include "base/binary.hpp"
#include "disk/map_database.hpp"
#include "dsl/aggregator/group_row.hpp"
#include "format/read.hpp"
#include "operators/joins/foreign_key_messages.hpp"
#include "operators/operator.hpp"
#include "operators/repartition_records.hpp"
#include "restore/checkpoint.hpp"
#include "shared/control_messages.hpp"
#include "state/state_store.hpp"
#include "state/stores/make_store.hpp"
#include "targets.hpp"
#include "weir/schema_registry.hpp"

namespace weir::targets {
namespace {

using Decoder = std::function<void(BytesView)>;

// It has each kind of store but timers, and each kind of repartition topic.
constexpr std::string_view every_kind = R"({"format": 1, "steps": [], "topology": [
  {"op": "table", "topic": "versions", "history": 100, "id": "versions"},
  {"op": "table", "topic": "rows", "id": "rows"},
  {"op": "aggregate", "fn": "count", "by": "$value"},
  {"op": "table", "topic": "referrers"},
  {"op": "join", "with": "rows", "on": "$value"},
  {"op": "stream", "topic": "right", "id": "right"},
  {"op": "stream", "topic": "left", "id": "left"},
  {"op": "join", "with": "right", "type": "outer", "window": {"before": 10}},
  {"op": "join", "from": "left", "with": "versions", "grace": 10},
  {"op": "aggregate", "from": "left", "fn": "count", "window": {"type": "session", "gap": 10}},
  {"op": "aggregate", "from": "left", "fn": "count", "window": {"type": "sliding", "size": 10}},
  {"op": "aggregate", "from": "left", "fn": "count", "window": {"type": "tumbling", "size": 10}},
  {"op": "suppress", "until": "window_closes"}]})";

// Each has a byte for its length, and 255 is null.
std::optional<BytesView> take_part(BinaryReader& reader) {
  const auto length = reader.get<std::uint8_t>();
  return length == 255 ? std::nullopt : std::optional(reader.take(length));
}

enum class Medium : bool { changelog, disk };

void fill_store(const StoreSpec& spec, Medium medium, BytesView bytes) {
  const auto database = disk::make_map_database();
  state::StoreSet set(TaskId{});
  metrics::StoreMetrics metrics;
  state::LocalState state(database.get());
  const auto store = state::make_store({set, 0, spec, state, metrics});
  const Headers version{{"v", "\3"}};
  WriteBatch batch;
  for (BinaryReader reader(bytes); !reader.rest().empty();) {
    const BytesView key = take_part(reader).value_or("");
    const std::optional<BytesView> value = take_part(reader);
    if (medium == Medium::changelog) {
      store->restore({key, value, std::max(reader.get<Timestamp>(), no_timestamp), version, 0});
    } else {
      batch.add({Mutation::Kind::put, key, value.value_or("")}, spec.name + '\0');
    }
  }
  store->commit();
  database->write(batch);
  store->start();
  store->entries();
}

void load_metadata(BytesView text) {
  if (const auto metadata = state::OffsetMetadata::decode(text))
    state::CommittedValues().load({&*metadata, 1});
}

void read_marker(BytesView bytes) {
  Record record = operators::TimeMarker().to_record();
  record.headers.front().value = bytes;
  operators::TimeMarker::from(record.view());
}

// The inputs that are kept name these by their places, so add to the end.
std::vector<Decoder> all_decoders() {
  std::vector<Decoder> decoders{
      shared::decode_plan,
      shared::decode_report,
      shared::decode_advance,
      load_metadata,
      read_marker,
      operators::Subscription::decode,
      operators::SubscriptionReply::decode,
      detail::GroupRow::decode,
      [](BytesView bytes) {
        detail::skip_message_indexes(detail::split_schema_frame(bytes).second, {0}, false);
      },
      [](BytesView bytes) { detail::split_windowed_key(bytes, Duration(10)); },
      [](BytesView bytes) { detail::split_windowed_key(bytes, variable_size); }};

  const Topology topology = format::parse_scenario(every_kind, {}).only().topology();
  std::vector<StoreSpec> stores = graph_of(topology).stores;
  stores.push_back({"timers", StoreKind::timers, stores.front().key, stores.front().value});
  for (const StoreSpec& spec : stores) {
    for (const Medium medium : {Medium::changelog, Medium::disk})
      decoders.emplace_back([spec, medium](BytesView bytes) { fill_store(spec, medium, bytes); });
  }
  for (const NodeSpec& node : graph_of(topology).nodes) {
    if (node.kind != NodeKind::source || !node.repartition) continue;
    decoders.emplace_back(
        [codec = node.value](BytesView bytes) { operators::Coder(codec).decode(bytes); });
  }
  decoders.emplace_back([](BytesView bytes) { restore::TaskCheckpoint::decode(bytes, "store"); });
  decoders.emplace_back([](BytesView bytes) { restore::GlobalCheckpoint::decode(bytes, "store"); });
  return decoders;
}

}  // namespace

void stored(BytesView input) {
  static const std::vector<Decoder> decoders = all_decoders();
  if (input.empty()) return;
  try {
    decoders[static_cast<unsigned char>(input.front()) % decoders.size()](input.substr(1));
  } catch (const Error&) {
    return;
  }
}

}  // namespace weir::targets
