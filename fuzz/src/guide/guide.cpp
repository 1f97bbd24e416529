#include "guide/guide.hpp"

#include <algorithm>

#include "guide/watcher.hpp"

namespace weir::guide {
namespace {

// Most mistakes show in these, at the least cost.
constexpr std::int64_t first_plain_runs = 12;
// A feature that so many plain runs have reached needs no help.
constexpr std::int64_t common_hits = 30;
constexpr std::size_t most_leads = 20'000;
// Of a lead that is new, and that no plain run has reached.
constexpr std::uint64_t full_promise = 1 << 20;

// Beyond these, a site's features are likely to be ids or other noise.
std::int64_t most_for_a_site(Feature::Kind kind) {
  return kind == Feature::Kind::engine ? 400 : 64;
}

}  // namespace

Plan Guide::plan(std::int64_t number) const {
  Random random(Random(seed_).next() ^ Random(~static_cast<std::uint64_t>(number)).next());
  Plan plan{{.seed = random.next()}};
  if (number < first_plain_runs) return plan;

  std::vector<std::uint64_t> sums;
  std::uint64_t best = 0;
  for (const Lead& lead : leads_) {
    const std::uint64_t promise = promise_of(lead);
    sums.push_back((sums.empty() ? 0 : sums.back()) + promise);
    best = std::max(best, promise);
  }
  const std::size_t eighths_guided = best > full_promise / 3 ? 6 : best > full_promise / 24 ? 4 : 2;
  if (best == 0 || random.below(8) >= eighths_guided) {
    if (affords_long_run() && random.one_in(3))
      plan.tape.long_run = random.one_in(4) ? longest_ / 3 : longest_;
    return plan;
  }
  const Lead& lead = *(leads_.begin() + (std::ranges::upper_bound(sums, random.below(sums.back())) -
                                         sums.begin()));
  if (std::getenv("GD")) { static FILE* f = fopen(std::getenv("GD"), "a"); fprintf(f, "%ld kind %d site %04x alike %ld hits %ld tries %ld depth %d rec %d dist %lu right %ld prom %lu sum %lu\n", number, (int)lead.found.feature.kind, (unsigned)(lead.found.feature.site&0xffff), leads_by_site_.at(lead.found.feature.site), lead.hits, lead.tries, lead.found.feature.depth, lead.found.feature.record, lead.found.feature.distance, lead.found.feature.comparison.right, promise_of(lead)>>10, sums.back()>>10); fflush(f); } // DEBUG
  const KeptRun& donor = *leads_[random.below(leads_.size())].run;
  const auto most_rows = static_cast<std::size_t>(affords_long_run() ? longest_ + 40
                                                                     : most_usual_records());
  return {mutate({*lead.run, lead.found.feature, lead.found.comparisons, lead.tries, donor,
                  most_rows},
                 random),
          lead.found.feature.id};
}

// The rarer a feature, and the less it has been tried, the likelier that something lies behind it.
std::uint64_t Guide::promise_of(const Lead& lead) const {
  const Feature& feature = lead.found.feature;
  if (lead.is_closed || lead.hits >= common_hits) return 0;
  if (feature.record >= most_usual_records() && !affords_long_run()) return 0;
  const auto hits = static_cast<std::uint64_t>(1 + lead.hits);
  const auto tries = static_cast<std::uint64_t>(8 + lead.tries);
  const std::uint64_t promise = full_promise * 512 / (tries * tries * tries) / (hits * hits);
  if (feature.kind == Feature::Kind::code) return promise;
  if (feature.kind == Feature::Kind::near_miss)
    return feature.comparison.is_constant ? promise : promise / 2;
  const auto alike = static_cast<std::uint64_t>(leads_by_site_.at(feature.site));
  if (feature.kind == Feature::Kind::engine) return promise / (32 + 2 * alike);
  // A field with many shapes is likely to be an id. Whole values have many all the same.
  if (feature.kind == Feature::Kind::data) return promise / (4 + alike * alike / 32);
  return alike < 64 ? promise : promise / 64;
}

std::int64_t Guide::most_usual_records() const {
  return 100 + usual_.records / std::max<std::int64_t>(usual_.count, 1);
}

bool Guide::affords_long_run() const { return 4 * long_.work <= usual_.work; }

bool Guide::is_news(const Feature& feature) const {
  if (const auto known = known_.find(feature.id); known != known_.end()) {
    const Lead& lead = leads_[known->second];
    return !lead.is_closed && lead.hits < common_hits && feature.beats(lead.found.feature);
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
        leads_[known->second].hits < common_hits)
      lesson.common.push_back(feature.id);
  }
  if (!lesson.discoveries.empty())
    lesson.run = {std::move(plan.tape), std::move(input.places), watcher.first_with_key()};
  return lesson;
}

void Guide::learn(Lesson lesson) {
  const bool is_long = lesson.records > most_usual_records() && usual_.count >= first_plain_runs;
  Runs& runs = is_long ? long_ : usual_;
  ++runs.count;
  runs.records += lesson.records;
  runs.work += lesson.work;
  // Work can grow as the square of the records, as in a join, so long runs grow step by step.
  if (const std::int64_t usual_work = usual_.work / usual_.count; is_long) {
    if (lesson.work > 100 * usual_work) longest_ = std::max(longest_ / 2, most_usual_records());
    if (lesson.work < 25 * usual_work && lesson.records >= longest_ * 3 / 4)
      longest_ = std::min<std::int64_t>(2 * longest_, choices::longest_run);
  }

  if (const auto tried = known_.find(lesson.lead.value_or(0)); tried != known_.end())
    ++leads_[tried->second].tries;
  for (const std::uint64_t id : lesson.common) {
    if (const auto known = known_.find(id); known != known_.end()) ++leads_[known->second].hits;
  }
  const auto run = std::make_shared<const KeptRun>(std::move(lesson.run));
  for (Lesson::Discovery& found : lesson.discoveries) {
    if (is_news(found.feature)) add(std::move(found), run, lesson.lead.has_value());
  }
}

void Guide::add(Lesson::Discovery found, const std::shared_ptr<const KeptRun>& run,
                bool was_guided) {
  const Feature feature = found.feature;
  const auto [known, is_new] = known_.try_emplace(feature.id, leads_.size());
  if (is_new) {
    const bool is_hit = !was_guided && feature.kind != Feature::Kind::near_miss;
    leads_.push_back({std::move(found), run, is_hit ? 1 : 0});
    ++leads_by_site_[feature.site];
    if (const auto miss = known_.find(near_miss_at(feature.site));
        miss != known_.end() && feature.id == equal_at(feature.site))
      leads_[miss->second].is_closed = true;
    return;
  }
  Lead& lead = leads_[known->second];
  // A real step nearer earns new tries, and the first ones are the best.
  if (feature.distance < lead.found.feature.distance / 4 * 3) lead.tries = 0;
  lead.found = std::move(found);
  lead.run = run;
}

}  // namespace weir::guide
