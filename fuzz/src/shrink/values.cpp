#include "shrink/values.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "choices/random_ids.hpp"
#include "shrink/reductions.hpp"

namespace weir::shrink {
namespace {

using choices::Place;

constexpr int most_trials = 300;
constexpr std::int64_t most_records_drawn = 200'000;

// The partition may have been folded into those that the topic has.
bool is_same(const InputRecord& a, const InputRecord& b) {
  return std::tie(a.timestamp, a.value, a.key, a.topic) ==
         std::tie(b.timestamp, b.value, b.key, b.topic);
}

// Of each record of the scenario, in order. Nothing for one that the input does not have.
std::vector<std::optional<Place>> places_in(const format::Scenario& scenario,
                                            const choices::Input& input, bool with_aborted) {
  std::vector<std::optional<Place>> places;
  auto next = input.records.begin();
  for (const format::Step& step : scenario.steps) {
    const auto* produce = std::get_if<step::Produce>(&step.action);
    if (produce == nullptr || (produce->aborted && !with_aborted)) continue;
    for (const InputRecord& record : produce->records) {
      const auto found = std::find_if(produce->aborted ? input.records.begin() : next,
                                      input.records.end(), std::bind_front(is_same, record));
      places.emplace_back();
      if (found == input.records.end()) continue;
      places.back() = *(input.places.begin() + (found - input.records.begin()));
      if (!produce->aborted) next = found + 1;
    }
  }
  return places;
}

// Fewer records first, then fewer bytes, then lesser ones.
std::tuple<std::size_t, std::size_t, Bytes> bulk_of(const format::Scenario& scenario) {
  const std::vector<InputRecord> records = format::produced_records(scenario);
  Bytes all;
  for (const InputRecord& record : records)
    all += record.key.value_or("") + record.value.value_or("");
  return {records.size(), all.size(), std::move(all)};
}

class ValueShrinker {
 public:
  ValueShrinker(const format::Scenario& best, const choices::Generator& generator,
                choices::Tape& tape, const TryCandidate& try_candidate)
      : best_(best),
        generator_(generator),
        tape_(tape),
        try_candidate_(try_candidate),
        ids_(generator),
        input_(choices::draw_input(generator, tape)),
        places_(places_in(best, input_, true)) {}

  void run() {
    attempt([this](choices::Tape& tape) { count_keys_up(tape); }, KeyCount::stays);
    // Most failures need no particular value.
    const std::set<Place> rows = rows_that_matter();
    if (attempt([&](choices::Tape& tape) {
          for (const Place& row : rows) std::ranges::fill(numbers_of(tape, row), 0);
        }) == Result::fails)
      return;
    for (const Place& row : rows) {
      // The first number of an event is its size.
      for (std::size_t at = row.input == choices::events_input ? 1 : 0;
           at < numbers_of(tape_, row).size(); ++at)
        lower(row, at);
    }
  }

 private:
  enum class Result : std::uint8_t { no_simpler, passes, fails };
  enum class KeyCount : std::uint8_t { any, stays };

  // The first key of events() becomes its generator's least, the second the next, and so on.
  void count_keys_up(choices::Tape& tape) const {
    std::map<std::optional<Bytes>, std::uint64_t> ranks;
    for (const InputRecord& record : format::produced_records(best_))
      ranks.try_emplace(record.key, ranks.size());
    for (std::size_t index = 0; index < input_.records.size(); ++index) {
      const auto rank = ranks.find(input_.records[index].key);
      const Place& place = input_.places[index];
      if (rank == ranks.end() || place.input != choices::events_input) continue;
      std::ranges::fill(tape.inputs[place.input][place.row].key | std::views::drop(1),
                        rank->second);
    }
  }

  static choices::Numbers& numbers_of(choices::Tape& tape, const Place& row) {
    choices::Rows& rows = tape.inputs.at(row.input);
    rows.resize(std::max(rows.size(), row.row + 1));
    return rows[row.row].value;
  }

  // A script may draw in its first row what a later record has.
  std::set<Place> rows_that_matter() const {
    std::set<Place> rows;
    for (const std::optional<Place>& place : places_) {
      if (place) rows.insert(*place);
      if (place && place->input != choices::events_input) rows.insert({place->input, 0});
    }
    return rows;
  }

  // A generator takes its number modulo a range that is not known here. So this goes up from 0
  // until the value fails or is no simpler than it was, and then bisects.
  void lower(const Place& row, std::size_t at) {
    const auto with = [&](std::uint64_t number) {
      return attempt([&](choices::Tape& tape) { numbers_of(tape, row).at(at) = number; });
    };
    std::uint64_t high = 1;
    if (with(0) != Result::passes) return;
    std::uint64_t low = 0;
    for (; high < (1ULL << 62) && with(high) == Result::passes; high *= high < 4 ? 2 : 8)
      low = high;
    while (high - low > 1) {
      const std::uint64_t middle = low + (high - low) / 2;
      (with(middle) == Result::passes ? low : high) = middle;
    }
  }

  template <class Change>
  Result attempt(Change change, KeyCount keys = KeyCount::any) try {
    if (trials_ >= most_trials || records_drawn_ > most_records_drawn) return Result::no_simpler;
    choices::Tape tape = tape_;
    change(tape);
    choices::Input input = choices::draw_input(generator_, tape);
    records_drawn_ += std::ssize(input.records);
    const std::optional<format::Scenario> candidate = with_records_of(input);
    if (!candidate || bulk_of(*candidate) >= bulk_of(best_)) return Result::no_simpler;
    if (keys == KeyCount::stays && keys_of(*candidate).size() != keys_of(best_).size())
      return Result::no_simpler;
    // Two equal ids would be another story.
    if (ids_.repeats_in(produced_records(*candidate)) > ids_.repeats_in(produced_records(best_)))
      return Result::passes;
    ++trials_;
    if (!try_candidate_(*candidate)) return Result::passes;
    tape_ = std::move(tape);
    input_ = std::move(input);
    places_ = places_in(best_, input_, true);
    return Result::fails;
  } catch (...) {
    // A generator may give up on such numbers, with whatever it throws.
    return Result::no_simpler;
  }

  // Nothing if the result would lack a record that has become given.
  std::optional<format::Scenario> with_records_of(const choices::Input& input) const {
    for (const Place& given : input.given) {
      if (std::ranges::count(input_.given, given) == 0) return std::nullopt;
    }
    std::map<Place, const InputRecord*> drawn;
    for (std::size_t i = 0; i < input.records.size(); ++i)
      drawn[input.places[i]] = &input.records[i];
    format::Scenario scenario = best_;
    auto place = places_.begin();
    for (format::Step& step : scenario.steps) {
      auto* produce = std::get_if<step::Produce>(&step.action);
      if (produce == nullptr) continue;
      for (InputRecord& record : std::exchange(produce->records, {})) {
        const std::optional<Place>& own = *place++;
        if (!own) produce->records.push_back(std::move(record));
        if (own && drawn.contains(*own)) produce->records.push_back(*drawn.at(*own));
      }
      format::fit_partitions(produce->records, scenario);
    }
    return scenario;
  }

  const format::Scenario& best_;
  const choices::Generator& generator_;
  choices::Tape& tape_;
  const TryCandidate& try_candidate_;
  choices::RandomIds ids_;
  choices::Input input_;
  std::vector<std::optional<Place>> places_;
  int trials_ = 0;
  std::int64_t records_drawn_ = 0;
};

}  // namespace

void simplify_values(const format::Scenario& best, const choices::Generator& generator,
                     choices::Tape& tape, const TryCandidate& try_candidate) {
  ValueShrinker(best, generator, tape, try_candidate).run();
}

std::vector<std::size_t> given_in(const format::Scenario& scenario, const choices::Input& input) {
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0;
       const std::optional<Place>& place : places_in(scenario, input, false)) {
    if (place && std::ranges::count(input.given, *place) > 0) indexes.push_back(index);
    ++index;
  }
  return indexes;
}

}  // namespace weir::shrink
