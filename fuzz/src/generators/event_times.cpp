#include "generators/event_times.hpp"

#include <algorithm>
#include <array>

namespace weir::generators {
namespace {

// Three years. A span may be as long as an int64 allows, and times must add up without overflow.
std::int64_t bounded(Duration span) {
  return std::min<std::int64_t>(span.count(), 100'000'000'000);
}

std::vector<WindowSpec> scales_of(std::span<const Layout> layouts) {
  std::vector<WindowSpec> scales;
  for (const Layout& layout : layouts) {
    for (const StoreSpec& store : layout.graph().stores) {
      if (store.windows) scales.push_back(*store.windows);
      for (const Duration span : {store.history, store.holds_for}) {
        if (span.count() > 0) scales.emplace_back(sliding(Duration(bounded(span))));
      }
    }
  }
  return scales;
}

}  // namespace

EventTimes::EventTimes(std::span<const Layout> layouts, Random& style)
    : density_(style.pick(std::array{1, 3, 3, 8})),
      ties_(style.pick(std::array<std::size_t, 3>{0, 2, 5})),
      edges_(style.pick(std::array<std::size_t, 3>{0, 3, 6})),
      stragglers_(style.pick(std::array<std::size_t, 4>{0, 2, 3, 5})) {
  const std::vector<WindowSpec> scales = scales_of(layouts);
  // A processor's timeout does not show in the graph.
  if (scales.empty() || style.one_in(10)) {
    size_ = advance_ = style.pick(std::array{10, 1000, 10'000, 600'000, 86'400'000});
    return;
  }
  const WindowSpec scale = style.pick(scales);
  size_ = std::max<std::int64_t>(bounded(scale.size()), 1);
  advance_ = std::max<std::int64_t>(bounded(scale.advance()), 1);
  grace_ = bounded(scale.grace());
  aligned_ = scale.kind() == detail::WindowKind::aligned;
}

std::int64_t EventTimes::draw_step(const EventShape& shape, Random& random) const {
  const std::size_t oddity = random.below(16);
  if (oddity < edges_) return on_an_edge(random) - latest_;
  if (oddity < edges_ + stragglers_) {
    return -(random.one_in(2) ? random.between(0, grace_ > 0 ? grace_ : size_)
                              : grace_ + random.between(1, 2 * size_));
  }
  if (oddity < edges_ + stragglers_ + ties_) return 0;
  const std::int64_t spacing = shape.spacing ? bounded(*shape.spacing) : size_ / density_;
  // A silence that closes all that is open.
  const std::int64_t silence = random.one_in(16) ? 2 * size_ + grace_ : 0;
  return silence + random.between(1, std::max<std::int64_t>(2 * spacing, 1));
}

Timestamp EventTimes::take(std::int64_t step, const EventShape& shape) {
  const std::int64_t longest = 8 * bounded(Duration::max());
  auto time = std::max<Timestamp>({latest_ + std::clamp(step, -longest, longest), 0,
                                   shape.disorder ? latest_ - bounded(*shape.disorder) : 0});
  while (!shape.equal_timestamps && std::ranges::count(used_, time) > 0) ++time;
  latest_ = std::max(latest_, time);
  used_.push_back(time);
  return time;
}

// Where a window begins, ends or closes, or a millisecond to either side.
Timestamp EventTimes::on_an_edge(Random& random) const {
  Timestamp start = latest_ - latest_ % advance_;
  if (!aligned_ && !used_.empty()) start = random.one_in(2) ? latest_ : random.pick(used_);
  const Timestamp edge = start + random.pick(std::array<std::int64_t, 6>{
                                     -size_, 0, size_, size_, size_ + grace_, 2 * size_ + grace_});
  return edge + random.between(-1, 1);
}

}  // namespace weir::generators
