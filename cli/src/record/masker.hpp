#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenario/scenario.hpp"
#include "topology/layout.hpp"
#include "weir/masking.hpp"

namespace weir::cli {

// Applies a registered topology's mask, and then the rules of --mask.
class Masker {
 public:
  // Throws UsageError for a rule that is wrong, or that does not fit the topics.
  Masker(const Scenario& scenario, const std::vector<std::string>& rules);

  bool masks() const { return own_ || !rules_.empty(); }
  // Before the first record.
  void keep_partitions_of(const Layout& layout);
  void apply(InputRecord& record);
  // Where the rules have done less than their user may think.
  std::vector<std::string> notes() const;

 private:
  struct Rule {
    std::string text;
    bool used = false;
  };

  bool apply(const std::string& rule, InputRecord& record, const Pseudonyms& pseudonym);

  const Scenario& scenario_;
  Mask own_;
  std::vector<Rule> rules_;
  std::optional<Pseudonyms> pseudonyms_;
  bool is_partitioned_ = false;
  std::set<std::string> caveats_;
};

}  // namespace weir::cli
