#include "checkers/evidence/evidence.hpp"

#include <algorithm>
#include <limits>

#include "base/binary.hpp"

namespace weir::checkers {

void Findings::fail(Failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

void Findings::fail(Property property, std::string kind, std::string message) {
  fail({std::string(to_string(property)), std::move(kind), std::move(message)});
}

void Findings::warn(std::string warning) {
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
}

const StoreSpec* store_of(const Graph& graph, NodeId node) {
  const NodeSpec& spec = graph.nodes[node];
  if (spec.stores.empty() || spec.kind == NodeKind::processor) return nullptr;
  return &graph.stores[spec.stores.front()];
}

std::optional<StoreId> store_concerned(const Graph& graph, const journal::TaskEvent& event) {
  using enum journal::TaskEvent::Kind;
  const journal::TaskEvent::Kind kind = event.kind;
  if (kind == stored || kind == released) return event.subject;
  if (event.drives() || event.is_answer()) return std::nullopt;
  if (store_of(graph, event.subject) == nullptr) return std::nullopt;
  return graph.nodes[event.subject].stores.front();
}

namespace {

using detail::WindowKind;

Timestamp time_before_end(BytesView key, std::size_t bytes) {
  return BinaryReader(key.substr(key.size() - bytes)).get<Timestamp>();
}

}  // namespace

Window window_from(Timestamp start, const WindowSpec& windows) {
  return {start,
          start + std::min(windows.size().count(), std::numeric_limits<Timestamp>::max() - start)};
}

Window window_in(BytesView windowed_key, const WindowSpec& windows) {
  const Timestamp start = time_before_end(windowed_key, 8);
  return windows.kind() == WindowKind::session ? Window{start, time_before_end(windowed_key, 16)}
                                               : window_from(start, windows);
}

bool window_is_closed(Window window, const WindowSpec& windows, Timestamp stream_time) {
  if (stream_time < window.end) return false;
  const std::int64_t past_grace = stream_time - window.end - windows.grace().count();
  if (windows.kind() == WindowKind::aligned) return past_grace >= 0;
  return past_grace > (windows.kind() == WindowKind::session ? windows.size().count() : 0);
}

std::size_t suffix_bytes(const WindowSpec& windows) {
  if (windows.kind() == WindowKind::join) return 12;
  return windows.kind() == WindowKind::session ? 16 : 8;
}

Timestamp row_time_in(BytesView row_key, const WindowSpec& windows) {
  return time_before_end(row_key, suffix_bytes(windows));
}

}  // namespace weir::checkers
