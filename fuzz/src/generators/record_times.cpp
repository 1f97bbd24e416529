#include "generators/record_times.hpp"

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
        if (span.count() > 0) scales.push_back(sliding(Duration(bounded(span))));
      }
    }
  }
  return scales;
}

}  // namespace

EventTimes::EventTimes(std::span<const Layout> layouts, Random& random)
    : random_(random),
      density_(random.pick(std::array{1, 3, 3, 8})),
      ties_(random.pick(std::array<std::size_t, 3>{0, 2, 5})),
      edges_(random.pick(std::array<std::size_t, 3>{0, 3, 6})),
      stragglers_(random.pick(std::array<std::size_t, 4>{0, 2, 3, 5})) {
  const std::vector<WindowSpec> scales = scales_of(layouts);
  // A processor's timeout does not show in the graph.
  if (scales.empty() || random_.one_in(10)) {
    size_ = advance_ = random_.pick(std::array{10, 1000, 10'000, 600'000, 86'400'000});
    return;
  }
  const WindowSpec scale = random_.pick(scales);
  size_ = std::max<std::int64_t>(bounded(scale.size()), 1);
  advance_ = std::max<std::int64_t>(bounded(scale.advance()), 1);
  grace_ = bounded(scale.grace());
  aligned_ = scale.kind() == detail::WindowKind::aligned;
}

Timestamp EventTimes::next(const EventShape& shape) {
  const std::size_t oddity = random_.below(16);
  Timestamp time = latest_;
  if (oddity < edges_) {
    time = on_an_edge();
  } else if (oddity < edges_ + stragglers_) {
    time = behind();
  } else if (oddity >= edges_ + stragglers_ + ties_) {
    time = ahead(shape.spacing ? bounded(*shape.spacing) : size_ / density_);
  }
  time = std::max<Timestamp>({time, 0, shape.disorder ? latest_ - bounded(*shape.disorder) : 0});
  while (!shape.equal_timestamps && std::ranges::count(used_, time) > 0) ++time;
  latest_ = std::max(latest_, time);
  used_.push_back(time);
  return time;
}

bool EventTimes::allows(Timestamp time, const EventShape& shape) const {
  return !shape.disorder || latest_ - time <= shape.disorder->count();
}

Timestamp EventTimes::ahead(std::int64_t spacing) {
  // A silence that closes all that is open.
  const std::int64_t silence = random_.one_in(16) ? 2 * size_ + grace_ : 0;
  return latest_ + silence + random_.between(1, std::max<std::int64_t>(2 * spacing, 1));
}

Timestamp EventTimes::behind() {
  return latest_ - (random_.one_in(2) ? random_.between(0, grace_ > 0 ? grace_ : size_)
                                      : grace_ + random_.between(1, 2 * size_));
}

// Where a window begins, ends or closes, or a millisecond to either side.
Timestamp EventTimes::on_an_edge() {
  Timestamp start = latest_ - latest_ % advance_;
  if (!aligned_ && !used_.empty()) start = random_.one_in(2) ? latest_ : random_.pick(used_);
  const Timestamp edge = start + random_.pick(std::array<std::int64_t, 6>{
                                     -size_, 0, size_, size_, size_ + grace_, 2 * size_ + grace_});
  return edge + random_.between(-1, 1);
}

}  // namespace weir::generators
