// Decides what each run of a search is, from what the runs before it have reached.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "guide/mutation.hpp"

namespace weir::guide {

class Watcher;

struct Plan {
  choices::Tape tape;
  // The id of the feature whose run it is a mutation of.
  std::optional<std::uint64_t> lead;
};

// What a guide learns from one run.
struct Lesson {
  struct Discovery {
    Feature feature;
    std::vector<Comparison> comparisons;

    static auto fields(auto& self) { return std::tie(self.feature, self.comparisons); }
  };

  std::optional<std::uint64_t> lead;
  std::int64_t records = 0;
  std::int64_t work = 0;
  // The features that are new, or were reached better than before.
  std::vector<Discovery> discoveries;
  // The ids of the rare ones that a run with no guidance has reached again.
  std::vector<std::uint64_t> common;
  // Empty without a discovery.
  KeptRun run;

  static auto fields(auto& self) {
    return std::tie(self.lead, self.records, self.work, self.discoveries, self.common, self.run);
  }
};

// The runs that are drawn afresh whatever came before. Most mistakes show in these.
constexpr std::int64_t first_plain_runs = 12;

// Its plans depend only on the seed, the run's number and the lessons so far, in their order.
class Guide {
 public:
  // Unless `mutates`, every run is drawn afresh.
  Guide(std::uint64_t seed, bool mutates) : seed_(seed), mutates_(mutates) {}

  Plan plan(std::int64_t number) const;
  // `plan` is as the run has left it. `turns` are the scheduler's.
  Lesson lesson_of(Plan plan, choices::Input input, const Watcher& watcher,
                   std::int64_t turns) const;
  void learn(Lesson lesson);

 private:
  // One record of one run. The features that it was the first to reach are tried together.
  struct Spot {
    std::shared_ptr<const KeptRun> run;
    std::int64_t tries = 0;
  };

  // A feature, with the best spot that reaches it.
  struct Lead {
    Lesson::Discovery found;
    std::shared_ptr<Spot> spot;
    // By runs with no guidance.
    std::int64_t hits = 0;
    // At any spot.
    std::int64_t tries = 0;
    // For a near miss: the comparison has been equal since; its own mutation has brought it nearer.
    bool is_closed = false;
    bool is_nearing = false;
  };

  struct Runs {
    std::int64_t count = 0;
    std::int64_t records = 0;
    std::int64_t work = 0;
  };

  bool is_common(const Lead& lead) const;
  bool is_news(const Feature& feature) const;
  void add(Lesson::Discovery found, const std::shared_ptr<Spot>& spot,
           std::optional<std::uint64_t> tried);
  std::vector<std::uint64_t> promises() const;
  std::uint64_t promise_of(const Lead& lead) const;
  std::int64_t most_usual_records() const;
  bool affords_long_mutation() const;

  std::uint64_t seed_;
  bool mutates_;
  std::vector<Lead> leads_;
  // Indexes into leads_, by id.
  absl::flat_hash_map<std::uint64_t, std::size_t> known_;
  absl::flat_hash_map<std::uint64_t, std::int64_t> leads_by_site_;
  std::int64_t plain_runs_ = 0;
  Runs usual_;
  std::int64_t plain_long_work_ = 0;
  std::int64_t guided_long_work_ = 0;
  std::int64_t longest_ = choices::longest_run / 4;
};

}  // namespace weir::guide
