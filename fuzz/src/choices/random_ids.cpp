#include "choices/random_ids.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "choices/words.hpp"

namespace weir::choices {
namespace {

constexpr std::uint64_t most_samples = 12;
constexpr std::size_t enough_records = 200;
constexpr std::size_t most_rounds = 24;

std::uint64_t field_of(const InputRecord& record, bool is_key, std::uint64_t name,
                       std::uint64_t nth) {
  StableHash hash;
  for (const std::uint64_t part : {stable_hash(record.topic), std::uint64_t{is_key}, name, nth})
    hash.add(part);
  return hash.value();
}

// Calls `visit(field, word, is_long)`. A binary key or value is one word.
template <class Visit>
void for_each_field(const InputRecord& record, bool with_key, Visit visit) {
  for (const bool is_key : {true, false}) {
    const std::optional<Bytes>& bytes = is_key ? record.key : record.value;
    if (!bytes || (is_key && !with_key)) continue;
    if (std::ranges::any_of(*bytes, [](unsigned char c) { return c < '\t' || c > 0xf4; }) ||
        (bytes->size() == sizeof(std::int64_t) &&
         !std::ranges::all_of(*bytes, absl::ascii_isprint))) {
      visit(field_of(record, is_key, 0, 0), BytesView(*bytes),
            std::set(bytes->begin(), bytes->end()).size() >= 5);
      continue;
    }
    std::uint64_t last = 0;
    std::uint64_t nth = 0;
    for_each_word(*bytes, [&](std::uint64_t name, BytesView word) {
      nth = name == std::exchange(last, name) ? nth + 1 : 1;
      // A number with a fraction is an amount.
      const bool is_number = word.find_first_not_of("0123456789-.") == BytesView::npos;
      visit(field_of(record, is_key, name, nth), word,
            is_number ? word.size() >= 9 && word.find('.') == BytesView::npos : word.size() >= 8);
    });
  }
}

// The numbers that made a record. A generator may have drawn all of them before its first record.
std::span<std::uint64_t> numbers_behind(Tape& tape, Place place) {
  Rows& rows = tape.inputs[place.input];
  if (place.row >= rows.size() || (place.input == events_input && rows[place.row].value.empty()))
    return {};
  if (place.input == events_input) return std::span(rows[place.row].value).subspan(1);
  if (rows.size() < 2 || !rows[1].value.empty() || !rows.back().value.empty())
    return rows[place.row].value;
  const std::size_t each = rows.front().value.size() / rows.size();
  return std::span(rows.front().value).last(each * (rows.size() - place.row)).first(each);
}

}  // namespace

struct RandomIds::Words {
  std::uint64_t others = 0;
  // Of its ids, those that an earlier record has.
  std::size_t repeats = 0;
};

RandomIds::RandomIds(const Generator& generator) : generator_(generator) {
  struct Field {
    // With the sample that has it.
    std::map<Bytes, std::uint64_t> words;
    std::size_t long_words = 0;
    bool is_shared = false;
  };
  std::map<std::uint64_t, Field> fields;
  std::size_t records = 0;
  for (std::uint64_t sample = 0; sample < most_samples && (sample < 2 || records < enough_records);
       ++sample) {
    Tape tape{.seed = sample};
    const Input input = draw_input(generator, tape);
    records += input.records.size();
    for (std::size_t index = 0; index < std::min(input.records.size(), enough_records); ++index) {
      // The keys of events() come again by design.
      for_each_field(input.records[index], input.places[index].input != events_input,
                     [&](std::uint64_t id, BytesView word, bool is_long) {
                       Field& field = fields[id];
                       const auto [known, is_new] = field.words.emplace(word, sample);
                       field.is_shared = field.is_shared || (is_long && known->second != sample);
                       field.long_words += is_new && is_long ? 1 : 0;
                     });
    }
  }
  for (const auto& [id, field] : fields) {
    if (!field.is_shared && field.long_words >= 4 && 3 * field.long_words > 2 * field.words.size())
      fields_.insert(id);
  }
}

std::vector<RandomIds::Words> RandomIds::words_in(const std::vector<InputRecord>& records) const {
  std::vector<Words> all;
  std::set<std::pair<std::uint64_t, BytesView>> ids;
  for (const InputRecord& record : records) {
    StableHash others;
    std::size_t repeats = 0;
    for_each_field(record, true, [&](std::uint64_t field, BytesView word, bool /*is_long*/) {
      if (!fields_.contains(field)) return others.add(word);
      repeats += ids.emplace(field, word).second ? 0 : 1;
    });
    all.push_back({others.value(), repeats});
  }
  return all;
}

std::size_t RandomIds::repeats_in(const std::vector<InputRecord>& records) const {
  if (fields_.empty()) return 0;
  return static_cast<std::size_t>(
      std::ranges::count_if(words_in(records), [](const Words& each) { return each.repeats > 0; }));
}

// Which numbers make an id is not known. So each round redraws one number of each row that has a
// repeat, and keeps that if it has changed nothing but ids.
void RandomIds::make_unique(Tape& tape, Input& input) const {
  if (fields_.empty()) return;
  Random random(~tape.seed);
  const auto by_place = [this](const Input& drawn) {
    std::map<Place, Words> words;
    for (std::size_t index = 0; const Words& each : words_in(drawn.records))
      words[drawn.places[index++]] = each;
    return words;
  };
  // The rows that draw none of their ids, such as a payment for an earlier order, are given up on.
  std::map<Place, std::size_t> misses;
  for (std::size_t round = 0; round < most_rounds; ++round) {
    const std::map<Place, Words> before = by_place(input);
    Tape changed = tape;
    std::map<Place, std::pair<std::size_t, std::uint64_t>> changes;
    for (const auto& [place, words] : before) {
      const std::span numbers = numbers_behind(changed, place);
      if (words.repeats == 0 || misses[place] >= numbers.size()) continue;
      const std::size_t at = (place.row + round) % numbers.size();
      changes[place] = {at, numbers[at] = random.next()};
    }
    if (changes.empty()) return;
    const std::map<Place, Words> after = by_place(draw_input(generator_, changed));
    for (const auto& [place, change] : changes) {
      const auto now = after.find(place);
      if (now == after.end() || now->second.others != before.at(place).others ||
          now->second.repeats >= before.at(place).repeats)
        ++misses[place];
      if (now != after.end() && now->second.others == before.at(place).others)
        numbers_behind(tape, place)[change.first] = change.second;
    }
    input = draw_input(generator_, tape);
  }
}

}  // namespace weir::choices
