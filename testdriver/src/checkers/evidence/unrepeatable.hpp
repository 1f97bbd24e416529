// A replay repeats what the system has answered, but cannot wind back what code has made of that
// and kept: a generator in a static variable, or an id that a processor drew at a later start. More
// replays show which parts of the results rest on such things.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "checkers/evidence/replayed_work.hpp"

namespace weir::checkers {

class Unrepeatable {
 public:
  // `first` and `answers` are those of a replay that has ended.
  Unrepeatable(const Evidence& evidence, const Results& first, const direct::SystemAnswers& answers)
      : evidence_(evidence), first_(first), answers_(answers) {}

  // Replays until the part has shown itself to be random, or for as long as is worth it.
  bool is_random(const Mismatch::Part& part);
  // Whether replays differ in any part, and in each of them at random.
  bool has_only_random_parts();
  // Whether the replays so far differ in that part.
  bool varies(const Mismatch::Part& part) const { return samples_.contains(part); }

 private:
  void replay_once_more();
  bool may_keep_answers() const;
  std::size_t replays_to_see_it_vary() const;
  bool looks_random(const Mismatch::Part& part) const;

  const Evidence& evidence_;
  const Results& first_;
  const direct::SystemAnswers& answers_;
  std::size_t replays_ = 0;
  // What each replay that differed from the first had in that part.
  std::map<Mismatch::Part, std::vector<Bytes>> samples_;
};

}  // namespace weir::checkers
