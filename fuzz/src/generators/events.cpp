#include "weir/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "cluster/driver.hpp"
#include "format/workloads.hpp"
#include "search/explorer.hpp"

namespace weir {
namespace {

using detail::Draw;

constexpr int most_records_allowed = 100'000;

Layout any_layout(const Topology& topology) {
  const format::Scenario base =
      format::scenario_for({.name = "", .topology = [&] { return topology; }});
  return searching::layouts_for(searching::Variation(base, searching::full_freedom(base)).typical(),
                                {topology})
      .front();
}

void require_sound(const Events& events) {
  const EventShape& shape = events.shape;
  if (shape.most_records < 1 || shape.most_records > most_records_allowed) {
    throw Error(fmt::format("the events of '{}' have .most_records = {}; it can be from 1 to {}",
                            events.topic, shape.most_records, most_records_allowed));
  }
  if (shape.disorder.value_or(Duration(0)).count() < 0 ||
      shape.spacing.value_or(Duration(0)).count() < 0)
    throw Error(fmt::format("the events of '{}' have a negative duration", events.topic));
}

Bytes broken(const Bytes& bytes, Random& random) {
  switch (random.below(4)) {
    case 0:
      return bytes.substr(0, bytes.size() / 2);
    case 1:
      return bytes + "\xff";
    case 2:
      return {};
    default:
      return "\xff not a value";
  }
}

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

// Draws one run's timestamps, on the scale of one of the topology's windows.
class EventTimes {
 public:
  EventTimes(std::span<const Layout> layouts, Random& random)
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

  Timestamp next(const EventShape& shape) {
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

  // Whether a record with this time may still come.
  bool allows(Timestamp time, const EventShape& shape) const {
    return !shape.disorder || latest_ - time <= shape.disorder->count();
  }

 private:
  Timestamp ahead(std::int64_t spacing) {
    // A silence that closes all that is open.
    const std::int64_t silence = random_.one_in(16) ? 2 * size_ + grace_ : 0;
    return latest_ + silence + random_.between(1, std::max<std::int64_t>(2 * spacing, 1));
  }

  Timestamp behind() {
    return latest_ - (random_.one_in(2) ? random_.between(0, grace_ > 0 ? grace_ : size_)
                                        : grace_ + random_.between(1, 2 * size_));
  }

  // Where a window begins, ends or closes, or a millisecond to either side.
  Timestamp on_an_edge() {
    Timestamp start = latest_ - latest_ % advance_;
    if (!aligned_ && !used_.empty()) start = random_.one_in(2) ? latest_ : random_.pick(used_);
    const Timestamp edge =
        start + random_.pick(std::array<std::int64_t, 6>{-size_, 0, size_, size_, size_ + grace_,
                                                         2 * size_ + grace_});
    return edge + random_.between(-1, 1);
  }

  Random& random_;
  std::int64_t size_ = 0;
  std::int64_t advance_ = 0;
  std::int64_t grace_ = 0;
  // Windows begin at multiples of the advance, and not at records.
  bool aligned_ = true;
  // For this run: how many records a window gets, and in how many sixteenths each oddity comes.
  std::int64_t density_;
  std::size_t ties_;
  std::size_t edges_;
  std::size_t stragglers_;
  Timestamp latest_ = 0;
  std::vector<Timestamp> used_;
};

// One run's events. What it draws at the start holds for the whole run, so that runs differ in
// kind.
class Streams {
 public:
  Streams(std::span<const Layout> layouts, int size, Random& random)
      : random_(random),
        times_(layouts, random),
        size_(size),
        hot_keys_(random.pick(std::array<std::size_t, 5>{1, 2, 3, 4, 8})),
        fresh_eighths_(random.pick(std::array<std::size_t, 4>{0, 1, 3, 7})),
        oddity_(random.pick(std::array<std::size_t, 3>{4, 10, 30})) {
    for (std::uint64_t& seed : hot_keys_) seed = random_.next();
  }

  void add(const Events& events, const detail::MakeRecord& make) {
    const EventShape& shape = events.shape;
    if (shape.duplicates && random_.one_in(oddity_) && repeat(events.topic, shape)) return;
    std::optional<InputRecord> record = draw(shape.keys, make);
    if (!record) return;
    record->timestamp = times_.next(shape);
    if (shape.null_keys && random_.one_in(oddity_)) record->key.reset();
    if (shape.tombstones && random_.one_in(oddity_)) record->value.reset();
    if (shape.undecodable && record->value && random_.one_in(oddity_))
      record->value = broken(*record->value, random_);
    records_.push_back(std::move(*record));
  }

  std::vector<InputRecord> take() { return std::move(records_); }

 private:
  // Nothing if the generator has no fresh key left.
  std::optional<InputRecord> draw(Keys keys, const detail::MakeRecord& make) {
    const bool hot =
        keys == Keys::hot || (keys == Keys::mixed && random_.below(8) >= fresh_eighths_);
    const Draw value{random_.next(), size_};
    if (hot) return make({random_.pick(hot_keys_), size_}, value);
    // At a small size, a generator has few values to give.
    for (int size = size_; size <= size_ + 100; size += 5) {
      InputRecord record = make({random_.next(), std::min(size, 100)}, value);
      if (keys != Keys::fresh || used_.emplace(record.topic, record.key).second) return record;
    }
    return std::nullopt;
  }

  bool repeat(const std::string& topic, const EventShape& shape) {
    std::vector<std::size_t> earlier;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (records_[i].topic == topic && times_.allows(records_[i].timestamp.value_or(0), shape))
        earlier.push_back(i);
    }
    if (earlier.empty()) return false;
    records_.push_back(records_[random_.one_in(2) ? earlier.back() : random_.pick(earlier)]);
    return true;
  }

  Random& random_;
  EventTimes times_;
  int size_;
  std::vector<std::uint64_t> hot_keys_;
  std::size_t fresh_eighths_;
  std::size_t oddity_;
  std::set<std::pair<std::string, std::optional<Bytes>>> used_;
  std::vector<InputRecord> records_;
};

// By time, with each list kept in its own order.
std::vector<InputRecord> interleaved(std::vector<InputRecord> first,
                                     std::vector<InputRecord> second) {
  std::vector<InputRecord> both;
  auto next = second.begin();
  for (InputRecord& record : first) {
    for (; next != second.end() && next->timestamp < record.timestamp; ++next)
      both.push_back(std::move(*next));
    both.push_back(std::move(record));
  }
  std::move(next, second.end(), std::back_inserter(both));
  return both;
}

detail::Layouts views_of(const std::vector<Layout>& layouts) {
  detail::Layouts views;
  for (const Layout& layout : layouts) views.all.push_back(&layout);
  return views;
}

// `makers` has one for each of `all`, which is empty for a script.
std::vector<InputRecord> draw_input(const std::vector<Layout>& layouts,
                                    const std::vector<Events>& all,
                                    const std::vector<detail::MakeRecord>& makers, Random& random) {
  const int size = random.pick(std::array{5, 20, 50, 100, 100});
  std::vector<std::size_t> turns;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const int most = all[i].shape.most_records;
    const std::int64_t count = random.between(1, random.one_in(4) ? std::min(most, 5) : most);
    if (makers[i]) turns.insert(turns.end(), static_cast<std::size_t>(count), i);
  }
  for (std::size_t left = turns.size(); left > 1; --left)
    std::swap(turns[left - 1], turns[random.below(left)]);

  const detail::Layouts serdes = views_of(layouts);
  Streams streams(layouts, size, random);
  for (const std::size_t i : turns) streams.add(all[i], makers[i]);
  std::vector<InputRecord> records = streams.take();

  for (const Events& events : all) {
    if (!events.script) continue;
    const auto write = [&] {
      std::vector<InputRecord> written;
      auto script = detail::Access::make<Script>(serdes, written);
      events.script(script);
      return written;
    };
    records =
        interleaved(std::move(records), detail::drawn(rc::gen::exec(write), {random.next(), size}));
  }
  return records;
}

}  // namespace

std::function<std::vector<InputRecord>(Random&)> detail::input_generator(
    const std::vector<Topology>& topologies, const std::vector<Events>& all) {
  std::vector<Layout> layouts;
  std::ranges::transform(topologies, std::back_inserter(layouts), any_layout);
  if (all.empty()) throw Error("there are no inputs: give weir::events() for a topic");
  std::vector<detail::MakeRecord> makers;
  for (const Events& events : all) {
    if (!events.bind && !events.script) throw Error("an input is neither events() nor scripted()");
    require_sound(events);
    makers.push_back(events.bind ? events.bind(views_of(layouts)) : nullptr);
  }
  return std::bind_front(draw_input, std::move(layouts), all, std::move(makers));
}

rc::Gen<std::string> names(const std::string& prefix) {
  return rc::gen::map(rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 1000)),
                      [prefix](int number) { return prefix + std::to_string(number); });
}

// Bound at the first call, since registrations are made before main().
std::function<std::vector<InputRecord>(Random&)> inputs_for(TopologyFactory topology,
                                                            std::vector<Events> all) {
  return [topology = std::move(topology), all = std::move(all),
          generator = std::function<std::vector<InputRecord>(Random&)>()](Random& random) mutable {
    if (!generator) generator = detail::input_generator({topology()}, all);
    return generator(random);
  };
}

}  // namespace weir
