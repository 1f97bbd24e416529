#include "generators/streams.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "generators/event_times.hpp"

namespace weir::generators {
namespace {

using choices::Numbers;
using choices::Row;

constexpr std::size_t most_hot_keys = 8;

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

// Fresh numbers, of which some give the least value of a range, or a round one. None comes twice,
// since it may be an id.
class BoundaryNumbers final : public detail::ChoiceSource {
 public:
  explicit BoundaryNumbers(Random& fresh) : fresh_(fresh) {}
  std::uint64_t next() override {
    if (!fresh_.one_in(3)) return fresh_.next();
    const std::uint64_t number = choices::boundary_number(fresh_);
    return used_.insert(number).second ? number : fresh_.next();
  }

 private:
  Random& fresh_;
  std::set<std::uint64_t> used_;
};

// One run's events. Its style holds for the whole run, so that runs differ in kind.
class Streams {
 public:
  Streams(std::span<const BoundEvents> all, std::span<const Layout> layouts, Random& style,
          Random& fresh)
      : all_(all),
        fresh_(fresh),
        times_(layouts, style),
        size_(style.pick(std::array{5, 20, 50, 100, 100})),
        hot_keys_(style.pick(std::array<std::size_t, 5>{1, 2, 3, 4, most_hot_keys})),
        fresh_eighths_(style.pick(std::array<std::size_t, 4>{0, 1, 3, 7})),
        oddity_(style.pick(std::array<std::size_t, 3>{4, 10, 30})),
        likes_boundaries_(style.one_in(5)),
        counts_(all.size()) {
    for (std::uint64_t& seed : hot_keys_) seed = style.next();
  }

  void draw_rows(choices::Tape& tape) {
    choices::Rows& rows = tape.inputs[choices::events_input];
    const std::size_t long_one = fresh_.below(all_.size());
    for (std::size_t source = 0; source < all_.size(); ++source) {
      const std::optional<int> bound = all_[source].shape.most_records;
      const int most = bound.value_or(choices::usual_records);
      std::int64_t count = fresh_.between(1, fresh_.one_in(4) ? std::min(most, 5) : most);
      const std::int64_t longer = std::min<std::int64_t>(tape.long_run, bound.value_or(INT32_MAX));
      if (source == long_one && longer > choices::usual_records) {
        count = longer;
        begin_long_run(tape);
      }
      rows.insert(rows.end(), static_cast<std::size_t>(count), {.source = source});
    }
    for (std::size_t left = rows.size(); left > 1; --left)
      std::swap(rows[left - 1].source, rows[fresh_.below(left)].source);
  }

  void add(Row& row, choices::Place place) {
    const BoundEvents& events = all_[row.source];
    const EventShape& shape = events.shape;
    if (counts_[row.source]++ >= shape.most_records.value_or(INT32_MAX)) return;
    choices::Reader reader(row.oddities, fresh_);
    Random odd(reader);
    std::optional<InputRecord> record;
    if (shape.duplicates && odd.one_in(oddity_)) record = repeat(events, odd);
    if (!record) record = draw(events, row, odd);
    if (!record) return;
    input_.records.push_back(std::move(*record));
    input_.places.push_back(place);
  }

  choices::Input take() { return std::move(input_); }

 private:
  // Hundreds of records on one key, or of keys in one task, and often all in one window.
  void begin_long_run(choices::Tape& tape) {
    size_ = fresh_.one_in(4) ? size_ : rc::kNominalSize;
    const std::size_t kind = fresh_.below(5);
    if (kind < 2) hot_keys_.resize(1);
    if (kind < 4) fresh_eighths_ = kind < 2 ? 0 : 8;
    is_dense_ = fresh_.one_in(2);
    tape.fewest_partitions = !fresh_.one_in(4);
  }

  // The first number gives RapidCheck's size and its seed.
  static std::uint64_t first_number(int size, std::uint64_t seed) {
    return seed << 8 | static_cast<std::uint64_t>(rc::kNominalSize - size);
  }

  static detail::Draw draw_from(choices::Reader& reader) {
    const std::uint64_t first = reader.next();
    const auto less = static_cast<int>((first & 0xff) % (rc::kNominalSize + 1));
    return {reader, first, rc::kNominalSize - less};
  }

  std::optional<InputRecord> draw(const BoundEvents& events, Row& row, Random& odd) {
    const EventShape& shape = events.shape;
    std::optional<InputRecord> record = with_key(events, row);
    if (!record) return std::nullopt;
    if (!row.step && !shape.spacing && (row.is_prompt || is_dense_))
      row.step = fresh_.between(0, 1);
    if (!row.step) row.step = times_.draw_step(shape, fresh_);
    record->timestamp = times_.take(*row.step, shape);
    // Only a topic with duplicates has a whole record twice.
    while (!wholes_.emplace(record->topic, record->key, record->value, *record->timestamp).second)
      record->timestamp = times_.take(1, shape);
    if (shape.null_keys && odd.one_in(oddity_)) record->key.reset();
    if (shape.tombstones && odd.one_in(oddity_)) record->value.reset();
    if (shape.undecodable && record->value && odd.one_in(oddity_))
      record->value = broken(*record->value, odd);
    return record;
  }

  // Nothing if the generator has no fresh key left.
  std::optional<InputRecord> with_key(const BoundEvents& events, Row& row) {
    const Keys keys = events.shape.keys;
    Random for_value = likes_boundaries_ ? Random(boundaries_) : Random(fresh_.next());
    if (row.value.empty()) row.value = {first_number(size_, fresh_.next())};
    std::map<std::optional<Bytes>, Numbers>& used = keys_[events.topic];
    // At a small size, a generator has few values to give.
    for (int size = size_; size <= size_ + 100; size += 5) {
      const bool is_hot = row.key.empty() && keys != Keys::fresh &&
                          (keys == Keys::hot || fresh_.below(8) >= fresh_eighths_);
      // Topics with one generator so get the same hot keys.
      Random for_key(is_hot ? fresh_.pick(hot_keys_) : fresh_.next());
      if (row.key.empty()) row.key = {first_number(std::min(size, 100), for_key.next())};
      choices::Reader key(row.key, for_key);
      choices::Reader value(row.value, for_value);
      InputRecord record = events.make(draw_from(key), draw_from(value));
      const bool is_new = !used.contains(record.key);
      if (keys == Keys::fresh && !is_new) {
        row.key.clear();
      } else if (keys == Keys::hot && is_new && used.size() >= most_hot_keys) {
        row.key = std::next(used.begin(), fresh_.between(0, std::ssize(used) - 1))->second;
      } else {
        used.try_emplace(record.key, row.key);
        return record;
      }
    }
    return std::nullopt;
  }

  std::optional<InputRecord> repeat(const BoundEvents& events, Random& odd) const {
    std::vector<const InputRecord*> earlier;
    for (const InputRecord& record : input_.records) {
      if (record.topic == events.topic && times_.allows(record.timestamp.value_or(0), events.shape))
        earlier.push_back(&record);
    }
    if (earlier.empty()) return std::nullopt;
    return *(odd.one_in(2) ? earlier.back() : odd.pick(earlier));
  }

  std::span<const BoundEvents> all_;
  Random& fresh_;
  EventTimes times_;
  int size_;
  std::vector<std::uint64_t> hot_keys_;
  std::size_t fresh_eighths_;
  std::size_t oddity_;
  bool likes_boundaries_;
  BoundaryNumbers boundaries_{fresh_};
  bool is_dense_ = false;
  // Of rows, by source.
  std::vector<int> counts_;
  // By topic: the keys so far, with the numbers that make them.
  std::map<std::string, std::map<std::optional<Bytes>, Numbers>> keys_;
  std::set<std::tuple<std::string, std::optional<Bytes>, std::optional<Bytes>, Timestamp>> wholes_;
  choices::Input input_;
};

}  // namespace

choices::Input draw_streams(std::span<const BoundEvents> all, std::span<const Layout> layouts,
                            choices::Tape& tape, Random& fresh) {
  if (all.empty()) return {};
  choices::Reader reader(tape.input_style, fresh);
  Random style(reader);
  Streams streams(all, layouts, style, fresh);
  choices::Rows& rows = tape.inputs[choices::events_input];
  if (rows.empty()) streams.draw_rows(tape);
  for (std::size_t row = 0; row < rows.size(); ++row)
    streams.add(rows[row], {choices::events_input, row});
  return streams.take();
}

}  // namespace weir::generators
