#include "guide/guide.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "guide/watcher.hpp"

namespace weir::guide {
namespace {

constexpr std::size_t most_leads = 20'000;
// Of a lead that is new, and that no plain run has reached.
constexpr std::uint64_t full_promise = 1 << 20;

// Beyond these, a site's features are likely to be ids or other noise.
constexpr std::int64_t most_shapes = 128;

std::int64_t most_for_a_site(Feature::Kind kind) {
  return kind == Feature::Kind::engine ? 400 : kind == Feature::Kind::data ? 64 : most_shapes;
}

}  // namespace

Plan Guide::plan(std::int64_t number) const {
  Random random(Random(seed_).next() ^ Random(~static_cast<std::uint64_t>(number)).next());
  Plan plan{{.seed = random.next()}};
  if (number < first_plain_runs) return plan;

  std::vector<std::uint64_t> sums = promises();
  const std::uint64_t best = sums.empty() ? 0 : std::ranges::max(sums);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  const std::size_t eighths_guided = best > full_promise / 3 ? 6 : best > full_promise / 24 ? 4 : 2;
  if (best == 0 || random.below(8) >= eighths_guided) {
    if (5 * plain_long_work_ <= usual_.work && random.one_in(3))
      plan.tape.long_run = random.one_in(4) ? longest_ / 3 : longest_;
    return plan;
  }
  const Lead& lead = *(leads_.begin() +
                       (std::ranges::upper_bound(sums, random.below(sums.back())) - sums.begin()));
  const KeptRun& donor = *leads_[random.below(leads_.size())].spot->run;
  const auto most_rows =
      static_cast<std::size_t>(affords_long_mutation() ? longest_ + 40 : most_usual_records());
  return {mutate({*lead.spot->run, lead.found.feature, lead.found.comparisons, lead.tries, donor,
                  most_rows},
                 random),
          lead.found.feature.id};
}

// By lead. A spot counts only for its best, and each near miss for itself.
std::vector<std::uint64_t> Guide::promises() const {
  std::vector<std::uint64_t> all(leads_.size());
  absl::flat_hash_map<const Spot*, std::size_t> best(leads_.size() / 2);
  for (std::size_t index = 0; index < leads_.size(); ++index) {
    const Lead& lead = leads_[index];
    all[index] = promise_of(lead);
    if (all[index] == 0 || lead.found.feature.kind == Feature::Kind::near_miss) continue;
    const auto [other, is_first] = best.try_emplace(lead.spot.get(), index);
    if (is_first) continue;
    all[all[index] > all[other->second] ? std::exchange(other->second, index) : index] = 0;
  }
  return all;
}

// The rarer a feature, and the less it has been tried, the likelier that something lies behind it.
std::uint64_t Guide::promise_of(const Lead& lead) const {
  const Feature& feature = lead.found.feature;
  if (lead.is_closed || is_common(lead)) return 0;
  if (feature.record >= most_usual_records() && !affords_long_mutation()) return 0;
  const bool is_miss = feature.kind == Feature::Kind::near_miss;
  const auto tries =
      static_cast<std::uint64_t>(6 + std::max(lead.tries, is_miss ? 0 : lead.spot->tries));
  const auto commonness = static_cast<std::uint64_t>(8 + 128 * lead.hits / (plain_runs_ + 1));
  const std::uint64_t promise =
      full_promise * 36 / (tries * tries) * 64 / (commonness * commonness);
  if (feature.kind == Feature::Kind::code) return promise;
  if (is_miss && lead.is_nearing) return 4 * promise;
  // Most are of loops and containers, and no input brings them nearer.
  if (is_miss)
    return promise * 6 / tries / (feature.comparison.is_constant ? 1 : 2) /
           (feature.varies ? 1 : 32);
  const auto alike = static_cast<std::uint64_t>(leads_by_site_.at(feature.site));
  if (feature.kind == Feature::Kind::engine) return promise / (32 + 2 * alike);
  // A field with many shapes is likely to be an id, and a shape that takes many records a count.
  const auto depth = static_cast<std::uint64_t>(std::min(feature.depth, 24) / 6);
  if (feature.kind == Feature::Kind::data)
    return promise / (4 + alike * alike / 32) / (1 + depth * depth);
  if (feature.kind == Feature::Kind::moment) return promise / (2 + alike / 2 + alike * alike / 32);
  return alike < most_shapes ? promise / (1 + alike / 32) : promise / 512;
}

// So many plain runs reach it that it needs no help.
bool Guide::is_common(const Lead& lead) const {
  return lead.hits >= 20 && 2 * lead.hits > plain_runs_;
}

std::int64_t Guide::most_usual_records() const {
  return 100 + usual_.records / std::max<std::int64_t>(usual_.count, 1);
}

bool Guide::affords_long_mutation() const { return 10 * guided_long_work_ <= usual_.work; }

bool Guide::is_news(const Feature& feature) const {
  if (const auto known = known_.find(feature.id); known != known_.end()) {
    const Lead& lead = leads_[known->second];
    return !lead.is_closed && !is_common(lead) && feature.beats(lead.found.feature);
  }
  if (feature.kind == Feature::Kind::near_miss && known_.contains(equal_at(feature.site)))
    return false;
  const auto alike = leads_by_site_.find(feature.site);
  return leads_.size() < most_leads &&
         (alike == leads_by_site_.end() || alike->second < most_for_a_site(feature.kind));
}

Lesson Guide::lesson_of(Plan plan, choices::Input input, const Watcher& watcher,
                        std::int64_t turns) const {
  Lesson lesson{plan.lead, std::ssize(input.records), watcher.work() + 2 * turns};
  if (!mutates_ || input.records.empty()) return lesson;
  for (const Feature& feature : watcher.features()) {
    if (is_news(feature))
      lesson.discoveries.push_back({feature, watcher.comparisons_at(feature.record)});
    const auto known = known_.find(feature.id);
    if (!plan.lead && feature.kind != Feature::Kind::near_miss && known != known_.end() &&
        !is_common(leads_[known->second]))
      lesson.common.push_back(feature.id);
  }
  if (!lesson.discoveries.empty())
    lesson.run = {std::move(plan.tape), std::move(input.places), watcher.first_with_key()};
  return lesson;
}

void Guide::learn(Lesson lesson) {
  const bool is_long = lesson.records > most_usual_records() && usual_.count >= first_plain_runs;
  if (!lesson.lead) ++plain_runs_;
  if (is_long) {
    (lesson.lead ? guided_long_work_ : plain_long_work_) += lesson.work;
  } else {
    usual_ = {usual_.count + 1, usual_.records + lesson.records, usual_.work + lesson.work};
  }
  // Work can grow as the square of the records, as in a join, so long runs grow step by step.
  if (const std::int64_t usual_work = usual_.work / usual_.count; is_long) {
    if (lesson.work > 100 * usual_work) longest_ = std::max(longest_ / 2, most_usual_records());
    if (lesson.work < 25 * usual_work && lesson.records >= longest_ * 3 / 4)
      longest_ = std::min<std::int64_t>(2 * longest_, choices::longest_run);
  }

  if (const auto tried = known_.find(lesson.lead.value_or(0)); tried != known_.end()) {
    ++leads_[tried->second].tries;
    ++leads_[tried->second].spot->tries;
  }
  for (const std::uint64_t id : lesson.common) {
    if (const auto known = known_.find(id); known != known_.end()) ++leads_[known->second].hits;
  }
  const auto run = std::make_shared<const KeptRun>(std::move(lesson.run));
  absl::flat_hash_map<std::int32_t, std::shared_ptr<Spot>> spots;
  for (Lesson::Discovery& found : lesson.discoveries) {
    if (!is_news(found.feature)) continue;
    std::shared_ptr<Spot>& spot = spots[found.feature.record];
    if (!spot) spot = std::make_shared<Spot>(Spot{run});
    add(std::move(found), spot, lesson.lead);
  }
}

void Guide::add(Lesson::Discovery found, const std::shared_ptr<Spot>& spot,
                std::optional<std::uint64_t> tried) {
  const Feature feature = found.feature;
  const auto [known, is_new] = known_.try_emplace(feature.id, leads_.size());
  if (is_new) {
    const bool is_hit = !tried && feature.kind != Feature::Kind::near_miss;
    leads_.push_back({std::move(found), spot, is_hit ? 1 : 0});
    ++leads_by_site_[feature.site];
    if (const auto miss = known_.find(near_miss_at(feature.site));
        miss != known_.end() && feature.id == equal_at(feature.site))
      leads_[miss->second].is_closed = true;
    return;
  }
  Lead& lead = leads_[known->second];
  // A real step nearer earns new tries, and the first ones are the best. A text takes small steps
  // too: to the right length, or from a digit to a letter.
  const double enough = feature.comparison.is_text ? 1 : 0.75;
  if (static_cast<double>(feature.distance) <
      enough * static_cast<double>(lead.found.feature.distance)) {
    lead.tries = 0;
    lead.is_nearing = lead.is_nearing || tried == feature.id;
  }
  found.feature.varies = feature.varies || lead.found.feature.varies ||
                         feature.distance != lead.found.feature.distance;
  lead.found = std::move(found);
  lead.spot = spot;
}

}  // namespace weir::guide
