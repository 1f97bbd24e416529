#include "guide/mutation.hpp"

#include <algorithm>
#include <array>

#include "guide/mutator.hpp"

namespace weir::guide {

choices::Tape Mutator::run() {
  tape_.seed = random_.next();
  tape_.long_run = 0;
  tape_.is_mutated = true;
  const std::size_t numbers_a_row = is_script() && deal_out() ? rows_[1].value.size() : 0;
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

// Returns whether the faults must stay as they are.
bool Mutator::change() {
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
      if (from_.feature.comparison.is_text && from_.tries > 0 && from_.feature.depth >= 3 &&
          way >= 10) {
        look_back();
        return false;
      }
      return approach(from_.feature.comparison, static_cast<std::size_t>(from_.tries) % approaches);
    case Feature::Kind::state:
      // What can follow a state is the first thing to know about it.
      if (from_.tries % 4 != 0) break;
      fan_out();
      return false;
    default:
      break;
  }
  if (way < 3 && !from_.comparisons.empty())
    return approach(random_.pick(from_.comparisons), random_.below(approaches));
  if (from_.feature.kind == Feature::Kind::code && from_.feature.depth >= 4 && random_.one_in(4)) {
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

// The last few records of the key come again, on that key or on new ones.
void Mutator::repeat(std::size_t times) {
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
void Mutator::look_back() {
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
void Mutator::fan_out() {
  const Rows past = history(random_.one_in(4) ? 3 + random_.below(6) : 24);
  // What one or two more records reach is soon known.
  const std::size_t more = (from_.tries < 2 ? std::size_t{2} : 4) << random_.below(3);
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

// More records for the same key.
void Mutator::go_on() {
  Rows more(1 + random_.below(random_.one_in(3) ? 24 : 4));
  std::ranges::generate(more, [&] { return continuation(); });
  insert_after_focus(more);
}

void Mutator::interrupt() {
  if (!is_script() || random_.one_in(3)) go_on();
  Row& row = rows_[focus_];
  if (row.then.kind != Interlude::Kind::none && row.then.times < 3 && random_.one_in(2)) {
    ++row.then.times;
    return;
  }
  set_interlude(row);
  // Back to before the turn that the clock has just passed.
  if (from_.feature.site == clock_site && random_.one_in(2))
    row.then = {Interlude::Kind::set_clock_off, -choices::most_skew_millis};
  // As in a crash loop, or for a task that moves there and back.
  if (random_.one_in(3)) row.then.times = 2;
  if (focus_ + 1 < rows_.size() && row.then.kind != Interlude::Kind::upgrade && random_.one_in(2))
    rows_[focus_ + 1].then = {row.then.kind};
}

void Mutator::set_interlude(Row& row) {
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

void Mutator::scramble() {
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
void Mutator::splice() {
  const Rows& theirs = from_.donor.tape.inputs[place_.input];
  if (theirs.empty()) return;
  const auto from = theirs.begin() + random_.between(0, std::ssize(theirs) - 1);
  Rows taken(from, from + std::min(random_.between(1, 8), theirs.end() - from));
  for (Row& row : taken) row.key = rows_[focus_].key;
  insert_after_focus(taken);
}

void Mutator::change_faults() {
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

choices::Tape mutate(const Mutation& mutation, Random& random) {
  return Mutator(mutation, random).run();
}

}  // namespace weir::guide
