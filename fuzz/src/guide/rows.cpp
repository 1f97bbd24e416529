// How a mutation reads, copies and places rows, for events() and for scripts.
#include <algorithm>

#include "guide/mutator.hpp"

namespace weir::guide {

// Some generators draw all of their numbers before their first record. Those are dealt out evenly,
// so that each row has about the ones that made its record. False if the rows have their own.
bool Mutator::deal_out() {
  const auto has_none = [](const Row& row) { return row.value.empty(); };
  if (rows_.size() < 2 || !std::all_of(rows_.begin() + 1, rows_.end(), has_none)) return false;
  Numbers& all = rows_.front().value;
  const auto each = std::ssize(all) / std::ssize(rows_);
  for (auto row = rows_.end() - 1; row != rows_.begin(); --row) {
    row->value.assign(all.end() - each, all.end());
    all.erase(all.end() - each, all.end());
  }
  return true;
}

bool Mutator::is_script() const { return place_.input != choices::events_input; }

// The last rows of the focus's key, up to the focus.
Rows Mutator::history(std::size_t most) const {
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
Row Mutator::own_part_of(std::size_t at) const {
  Row row = rows_[at];
  if (is_script() && at == 0 && rows_.size() > 1 && row.value.size() > rows_[1].value.size())
    row.value.erase(row.value.begin(), row.value.end() - std::ssize(rows_[1].value));
  return row;
}

Row Mutator::continuation() {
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

Row Mutator::copy_of(std::size_t at) const {
  Row row = own_part_of(at);
  row.step.reset();
  row.is_prompt = true;
  row.then = {};
  return row;
}

Numbers Mutator::new_key() {
  Numbers key(rows_[focus_].key.size());
  for (std::size_t at = 1; at < key.size(); ++at) key[at] = random_.next();
  return key;
}

// A script mostly draws a record's key first.
void Mutator::give_new_key(Rows& rows, std::uint64_t branch) {
  const Numbers key = new_key();
  for (Row& row : rows) {
    row.key = key;
    if (is_script() && row.value.size() > 1) row.value.front() += branch;
  }
}

std::uint64_t& Mutator::any_of(Numbers& numbers) { return numbers[random_.below(numbers.size())]; }

void Mutator::insert_after_focus(const Rows& rows) {
  const auto at = std::min(focus_ + 1, rows_.size());
  rows_.insert(rows_.begin() + static_cast<std::ptrdiff_t>(at), rows.begin(), rows.end());
}

// What a script drew before its loop stays.
void Mutator::restart_with(const Rows& rows) {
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
void Mutator::gather(std::size_t numbers_a_row) {
  Numbers& all = rows_.front().value;
  for (auto row = rows_.begin() + 1; row != rows_.end(); ++row) {
    while (row->value.size() < numbers_a_row) row->value.push_back(random_.next());
    all.insert(all.end(), row->value.end() - static_cast<std::ptrdiff_t>(numbers_a_row),
               row->value.end());
    row->value.clear();
  }
}

}  // namespace weir::guide
