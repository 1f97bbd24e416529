#include "guide/mutation.hpp"

#include <algorithm>
#include <array>

namespace weir::guide {
namespace {

using choices::Interlude;
using choices::Numbers;
using choices::Row;
using choices::Rows;

// How many records a mutation adds, unless it repeats some.
constexpr std::size_t added_rows = 72;

std::size_t size_of(std::int64_t gap) {
  return gap < 0 ? 0 - static_cast<std::size_t>(gap) : static_cast<std::size_t>(gap);
}

// Some generators draw all of their numbers before their first record. Those are dealt out evenly,
// so that each row has about the ones that made its record. False if the rows have their own.
bool deal_out(Rows& rows) {
  const auto has_none = [](const Row& row) { return row.value.empty(); };
  if (rows.size() < 2 || !std::all_of(rows.begin() + 1, rows.end(), has_none)) return false;
  Numbers& all = rows.front().value;
  const auto each = std::ssize(all) / std::ssize(rows);
  for (auto row = rows.end() - 1; row != rows.begin(); --row) {
    row->value.assign(all.end() - each, all.end());
    all.erase(all.end() - each, all.end());
  }
  return true;
}

class Mutator {
 public:
  Mutator(const Mutation& mutation, Random& random)
      : from_(mutation),
        random_(random),
        tape_(mutation.run.tape),
        record_(mutation.feature.record == Feature::no_record
                    ? random.below(mutation.run.places.size())
                    : static_cast<std::size_t>(mutation.feature.record)),
        place_(mutation.run.places[record_]),
        rows_(tape_.inputs[place_.input]),
        focus_(place_.row) {}

  choices::Tape run() {
    tape_.seed = random_.next();
    tape_.long_run = 0;
    tape_.is_mutated = true;
    const std::size_t numbers_a_row = is_script() && deal_out(rows_) ? rows_[1].value.size() : 0;
    // What follows can only cost time.
    if (!is_script() && rows_.size() > focus_ + added_rows) rows_.resize(focus_ + 1 + 8);
    const bool keeps_faults = change();
    if (!is_script() && rows_.size() > from_.most_rows) rows_.resize(from_.most_rows);
    tape_.stretches_scripts =
        is_script() && rows_.size() > from_.run.tape.inputs[place_.input].size();
    if (numbers_a_row > 0) gather(numbers_a_row);
    // Most features need no fault, and new faults find the engine's own mistakes.
    if (!keeps_faults && !random_.one_in(3)) {
      tape_.fault_style.clear();
      tape_.slices.clear();
      if (!random_.one_in(3)) tape_.cluster.clear();
    }
    return std::move(tape_);
  }

 private:
  bool is_script() const { return place_.input != choices::events_input; }

  // Returns whether the faults must stay as they are.
  bool change() {
    const std::size_t way = random_.below(20);
    switch (from_.feature.kind) {
      case Feature::Kind::engine:
        way < 12 ? change_faults() : scramble();
        return true;
      case Feature::Kind::moment:
        way < 6 ? go_on() : interrupt();
        return true;
      case Feature::Kind::near_miss:
        // A small number that earlier records have had a say in is likely to be a state.
        if (from_.feature.distance <= 8 && from_.feature.depth > 0 && way < 14) {
          fan_out();
          return false;
        }
        if (from_.feature.comparison.is_text && from_.feature.depth >= 3 && way >= 10) {
          look_back();
          return false;
        }
        return approach(from_.feature.comparison,
                        static_cast<std::size_t>(from_.tries) % approaches);
      default:
        break;
    }
    if (way < 3 && !from_.comparisons.empty())
      return approach(random_.pick(from_.comparisons), random_.below(approaches));
    if (from_.feature.kind == Feature::Kind::code && from_.feature.depth >= 4 &&
        random_.one_in(4)) {
      look_back();
    } else if (way < 10) {
      fan_out();
    } else if (way < 13) {
      go_on();
    } else if (way < 16) {
      interrupt();
    } else if (way < 17) {
      repeat(std::size_t{2} << random_.below(9));
    } else {
      scramble();
    }
    return false;
  }

  // Either side of a comparison may be a field, a sum, a count, an event time or the wall clock.
  static constexpr std::size_t approaches = 8;
  bool approach(const Comparison& comparison, std::size_t way) {
    const auto past = static_cast<std::int64_t>(random_.below(2));
    switch (way) {
      case 0:
      case 5:
        try_each_number(comparison);
        return false;
      case 1:
        if (size_of(comparison.gap) > from_.most_rows) break;
        repeat(size_of(comparison.gap) + 2);
        return false;
      case 3:
        wait(size_of(comparison.gap), past);
        return true;
      case 4:
        if (is_script()) break;
        shift_time(comparison, past);
        return true;
      case 6:
        repeat(std::size_t{2} << random_.below(9));
        return false;
      case 7:
        fan_out();
        return false;
      default:
        break;
    }
    adjust(focus_ > 0 && is_script() && random_.one_in(4) ? rows_.front() : rows_[focus_],
           comparison);
    go_on();
    return true;
  }

  // The changes to a tape's number that may close the gap. A generator adds its number to the least
  // value of its range, so to add the gap to the number adds it to the value.
  std::vector<std::uint64_t> closing(std::uint64_t number, const Comparison& comparison) {
    const std::uint64_t scale =
        from_.tries > 3 ? random_.pick(std::array<std::uint64_t, 4>{1, 1, 100, 1000}) : 1;
    const auto gap = static_cast<std::uint64_t>(comparison.gap) * scale;
    const auto right = static_cast<std::uint64_t>(comparison.right) * scale;
    const std::uint64_t further = comparison.gap < 0 ? ~0ULL : 1;
    if (comparison.is_constant) return {number + gap, right, right - 1, number + gap + further};
    return {number + gap, number - gap, right, number + gap + further};
  }

  // The first number of a key or value is RapidCheck's size, and 0 gives the generator's full
  // range.
  void set_number(Numbers& numbers, std::size_t at, std::uint64_t to,
                  const Comparison& comparison) {
    numbers[at] = to;
    if (!is_script() && static_cast<std::uint64_t>(comparison.right) - to <= 1) numbers.front() = 0;
  }

  void adjust(Row& row, const Comparison& comparison) {
    const Numbers old_key = row.key;
    const std::size_t first = is_script() ? 0 : 1;
    Numbers& numbers = row.key.size() > first && random_.one_in(5) ? row.key : row.value;
    if (numbers.size() <= first) return;
    const std::size_t at = first + random_.below(numbers.size() - first);
    const std::vector<std::uint64_t> ways = closing(numbers[at], comparison);
    set_number(numbers, at, random_.one_in(2) ? ways.front() : random_.pick(ways), comparison);
    if (row.key == old_key) return;
    for (Row& other : rows_) {
      if (other.key == old_key) other.key = row.key;
    }
  }

  // One run tries them all, each on a copy of the record.
  void try_each_number(const Comparison& comparison) {
    Rows copies;
    for (const auto part : {&Row::value, &Row::key}) {
      const Numbers own = copy_of(focus_).*part;
      for (std::size_t at = is_script() ? 0 : 1; at < own.size(); ++at) {
        for (const std::uint64_t number : closing(own[at], comparison))
          set_number(copies.emplace_back(copy_of(focus_)).*part, at, number, comparison);
      }
    }
    while (copies.size() > added_rows)
      copies.erase(copies.begin() + random_.between(0, std::ssize(copies) - 1));
    if (is_script()) return restart_with(copies);
    insert_after_focus(copies);
  }

  void shift_time(const Comparison& comparison, std::int64_t past) {
    const auto by = static_cast<std::int64_t>(std::min(size_of(comparison.gap), 1UL << 40)) + past;
    const bool later = comparison.is_constant ? comparison.gap > 0 : !random_.one_in(3);
    rows_[focus_].step = rows_[focus_].step.value_or(0) + (later ? by : -by);
  }

  // The comparison may be of milliseconds, seconds or hours.
  void wait(std::size_t gap, std::int64_t past) {
    const std::int64_t unit =
        gap > 100'000 ? 1 : random_.pick(std::array{1, 1, 1000, 60'000, 3'600'000});
    const auto by = (static_cast<std::int64_t>(std::min(gap, 1UL << 32)) + past) * unit;
    // The record comes again, if it is the first, since a wait follows a record.
    if (focus_ == 0) {
      insert_after_focus({copy_of(focus_)});
      ++focus_;
    }
    rows_[focus_ - 1].then = {Interlude::Kind::wait, by};
    go_on();
  }

  // The last few records of the key come again, on that key or on new ones.
  void repeat(std::size_t times) {
    const Rows last = history(random_.one_in(4) ? 2 + random_.below(2) : 1);
    const bool on_new_keys = !is_script() && (from_.feature.depth == 0) != random_.one_in(4);
    const std::size_t room = from_.most_rows - std::min(from_.most_rows, focus_ + 1);
    Rows copies;
    for (; times > 0 && copies.size() + last.size() <= room; --times) {
      const Numbers key = on_new_keys ? new_key() : rows_[focus_].key;
      for (Row row : last) {
        row.key = key;
        row.step.reset();
        row.is_prompt = true;
        row.then = {};
        copies.push_back(std::move(row));
      }
    }
    if (on_new_keys) tape_.fewest_partitions = true;
    insert_after_focus(copies);
  }

  // Code that looks back over a key's last few records needs another one among them, not after
  // them. So several keys get those records, each with one that is drawn anew.
  void look_back() {
    const Rows past = history(5 + random_.below(3));
    Rows rows;
    for (std::size_t branch = 0; branch < 2 * added_rows / (past.size() + 2); ++branch) {
      Rows own = past;
      own[past.size() - 1 - branch % std::min<std::size_t>(past.size(), 5)].value =
          continuation().value;
      for (Row& row : own) row.then = {};
      give_new_key(own, branch);
      rows.insert(rows.end(), own.begin(), own.end());
    }
    restart_with(rows);
  }

  // Several keys get the same history, and each then goes another way.
  void fan_out() {
    const Rows past = history(random_.one_in(4) ? 3 + random_.below(6) : 24);
    const std::size_t more = std::size_t{1} << random_.below(4);
    const bool interrupted = random_.one_in(5);
    const bool has_interludes = std::ranges::any_of(
        past, [](const Row& row) { return row.then.kind != Interlude::Kind::none; });
    const std::size_t branches = added_rows / (past.size() + more) + 1;
    // Where the cluster is interrupted, the branches keep step, so that one interlude serves all.
    const bool keep_step = (interrupted || has_interludes) && !is_script();
    std::vector<Rows> own(branches, past);
    for (std::size_t branch = 0; branch < branches; ++branch) {
      while (own[branch].size() < past.size() + more) own[branch].push_back(continuation());
      if (branch > 0) give_new_key(own[branch], branch);
      if (branch == (keep_step ? branches - 1 : 0)) {
        if (interrupted) set_interlude(own[branch][past.size() - 1]);
        continue;
      }
      for (Row& row : own[branch]) row.then = {};
    }
    Rows rows;
    for (std::size_t at = 0, length = past.size() + more; at < branches * length; ++at) {
      rows.push_back(
          std::move(keep_step ? own[at % branches][at / branches] : own[at / length][at % length]));
    }
    restart_with(rows);
  }

  // A script mostly draws a record's key first.
  void give_new_key(Rows& rows, std::uint64_t branch) {
    const Numbers key = new_key();
    for (Row& row : rows) {
      row.key = key;
      if (is_script() && row.value.size() > 1) row.value.front() += branch;
    }
  }

  // More records for the same key.
  void go_on() {
    Rows more(1 + random_.below(random_.one_in(3) ? 24 : 4));
    std::ranges::generate(more, [&] { return continuation(); });
    insert_after_focus(more);
  }

  void interrupt() {
    if (!is_script() || random_.one_in(3)) go_on();
    Row& row = rows_[focus_];
    if (row.then.kind != Interlude::Kind::none && row.then.times < 3 && random_.one_in(2)) {
      ++row.then.times;
      return;
    }
    set_interlude(row);
    if (from_.feature.site == clock_site && random_.one_in(2))
      row.then = {Interlude::Kind::set_clock_off};
    // As in a crash loop, or for a task that moves there and back.
    if (random_.one_in(3)) row.then.times = 2;
    if (focus_ + 1 < rows_.size() && row.then.kind != Interlude::Kind::upgrade && random_.one_in(2))
      rows_[focus_ + 1].then = {row.then.kind};
  }

  void set_interlude(Row& row) {
    using Kind = Interlude::Kind;
    const bool may_upgrade = tape_.starts_with_previous.has_value();
    row.then = {may_upgrade && random_.one_in(3)
                    ? Kind::upgrade
                    : random_.pick(std::array{Kind::restart, Kind::restart, Kind::move_task,
                                              Kind::move_task, Kind::move_task, Kind::set_clock_off,
                                              Kind::fault, Kind::wait, Kind::settle})};
    if (row.then.kind != Kind::upgrade) return;
    tape_.starts_with_previous = true;
    for (Row& other : rows_) {
      if (&other != &row && other.then.kind == Kind::upgrade) other.then = {};
    }
  }

  void scramble() {
    for (std::size_t changes = 1 + random_.below(4); changes > 0; --changes) {
      const std::size_t near = focus_ + random_.below(4) - std::min<std::size_t>(focus_, 1);
      const std::size_t at = random_.one_in(2) ? near : random_.below(rows_.size());
      Row& row = rows_[std::min(at, rows_.size() - 1)];
      const Row other = random_.pick(rows_);
      switch (random_.below(6)) {
        case 0:
          row.value = other.value;
          break;
        case 1:
          row.key = other.key;
          break;
        case 2:
          if (!row.value.empty() && !other.value.empty())
            any_of(row.value) = random_.pick(other.value);
          break;
        case 3:
          if (!row.value.empty()) any_of(row.value) = choices::boundary_number(random_);
          break;
        case 4:
          std::swap(row.value, rows_[std::min(at + 1, rows_.size() - 1)].value);
          break;
        default:
          splice();
      }
    }
  }

  // A stretch of the donor's records goes on from the focus, on its key.
  void splice() {
    const Rows& theirs = from_.donor.tape.inputs[place_.input];
    if (theirs.empty()) return;
    const auto from = theirs.begin() + random_.between(0, std::ssize(theirs) - 1);
    Rows taken(from, from + std::min(random_.between(1, 8), theirs.end() - from));
    for (Row& row : taken) row.key = rows_[focus_].key;
    insert_after_focus(taken);
  }

  void change_faults() {
    std::vector<choices::Slice>& slices = tape_.slices;
    for (std::size_t changes = 1 + random_.below(3); changes > 0 && !slices.empty(); --changes) {
      const auto slice = slices.begin() + random_.between(0, std::ssize(slices) - 1);
      choices::Slice& other = slices[random_.below(slices.size())];
      switch (random_.below(5)) {
        case 0:
          std::swap(slice->faults, other.faults);
          break;
        case 1:
          slice->flow.clear();
          break;
        case 2:
          if (!slice->faults.empty()) slice->faults[random_.below(slice->faults.size())].clear();
          break;
        case 3:
          if (slices.size() < 12) slices.insert(slice, choices::Slice(other));
          break;
        default:
          if (!from_.donor.tape.slices.empty()) *slice = random_.pick(from_.donor.tape.slices);
      }
    }
  }

  // The last rows of the focus's key, up to the focus.
  Rows history(std::size_t most) const {
    const KeptRun& run = from_.run;
    Rows rows;
    for (std::size_t record = record_ + 1; record-- > 0 && rows.size() < most;) {
      if (run.first_with_key[record] == run.first_with_key[record_] &&
          run.places[record].input == place_.input)
        rows.insert(rows.begin(), own_part_of(run.places[record].row));
    }
    return rows;
  }

  // A script's first row also has what it drew before its loop.
  Row own_part_of(std::size_t at) const {
    Row row = rows_[at];
    if (is_script() && at == 0 && rows_.size() > 1 && row.value.size() > rows_[1].value.size())
      row.value.erase(row.value.begin(), row.value.end() - std::ssize(rows_[1].value));
    return row;
  }

  Row continuation() {
    Row row = copy_of(random_.one_in(4) && !is_script() ? random_.below(rows_.size()) : focus_);
    row.key = rows_[focus_].key;
    row.oddities.clear();
    row.is_prompt = !random_.one_in(4);
    if (row.value.size() > 1 && random_.one_in(5)) {
      any_of(row.value) = random_.next();
    } else {
      row.value.resize(is_script() && row.value.size() > 1 && keeps_first_number_ ? 1 : 0);
    }
    return row;
  }

  Row copy_of(std::size_t at) const {
    Row row = own_part_of(at);
    row.step.reset();
    row.is_prompt = true;
    row.then = {};
    return row;
  }

  Numbers new_key() {
    Numbers key(rows_[focus_].key.size());
    for (std::size_t at = 1; at < key.size(); ++at) key[at] = random_.next();
    return key;
  }

  std::uint64_t& any_of(Numbers& numbers) { return numbers[random_.below(numbers.size())]; }

  void insert_after_focus(const Rows& rows) {
    const auto at = std::min(focus_ + 1, rows_.size());
    rows_.insert(rows_.begin() + static_cast<std::ptrdiff_t>(at), rows.begin(), rows.end());
  }

  // What a script drew before its loop stays.
  void restart_with(const Rows& rows) {
    if (!is_script()) {
      rows_ = rows;
      return;
    }
    const std::size_t head = rows_.front().value.size() - own_part_of(0).value.size();
    Numbers first = rows_.front().value;
    first.resize(rows_.size() > 1 ? head : first.size());
    rows_ = rows;
    if (rows_.empty()) rows_.emplace_back();
    rows_.front().value.insert(rows_.front().value.begin(), first.begin(), first.end());
  }

  // Undoes deal_out().
  void gather(std::size_t numbers_a_row) {
    Numbers& all = rows_.front().value;
    for (auto row = rows_.begin() + 1; row != rows_.end(); ++row) {
      while (row->value.size() < numbers_a_row) row->value.push_back(random_.next());
      all.insert(all.end(), row->value.end() - static_cast<std::ptrdiff_t>(numbers_a_row),
                 row->value.end());
      row->value.clear();
    }
  }

  const Mutation& from_;
  Random& random_;
  choices::Tape tape_;
  // The record that reached the feature, and its row.
  std::size_t record_;
  choices::Place place_;
  Rows& rows_;
  std::size_t focus_;
  // Of a script's row, as its key.
  bool keeps_first_number_ = !random_.one_in(4);
};

}  // namespace

choices::Tape mutate(const Mutation& mutation, Random& random) {
  return Mutator(mutation, random).run();
}

}  // namespace weir::guide
