// What the committed work gives when fresh tasks do it again, and how the run differs from that.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "checkers/evidence/evidence.hpp"
#include "checkers/evidence/store_content.hpp"
#include "direct/system_answers.hpp"

namespace weir::checkers {

struct Results {
  // The records of one attempt in one partition.
  using Batch = std::tuple<TopicId, std::int32_t, broker::WriteTag>;
  struct Store {
    StoreContent content;
    Timestamp time = no_timestamp;
  };

  std::map<std::pair<TaskId, StoreId>, Store> stores;
  std::map<Batch, std::vector<Record>> outputs;
};

// Builds the topology anew, so that the replay shares no function's state with the run. `watch`
// gets what `serde` finds. Throws what the work throws. Without `keeps_results`, returns none.
Results replay(const Evidence& evidence, direct::SystemAnswers& system, Findings* watch,
               bool keeps_results = true);

// What the log holds of the same stores and attempts.
Results logged_results(const Evidence& evidence, const Results& replayed);

// The first difference in one part of the results.
struct Mismatch {
  enum class Field : std::uint8_t { store, records, keys, values, timestamps, header };
  struct Part {
    Field field = Field::store;
    // Of the store or the topic.
    std::string name;
    // A header's name, or the path of a field in a JSON value.
    std::string detail;

    auto operator<=>(const Part&) const = default;
  };

  Part part;
  // What the first of the two results has there.
  Bytes sample;
  std::string message;
};

// Stores come first. The messages take `got` for the run's.
std::vector<Mismatch> mismatches(const Evidence& evidence, const Results& got,
                                 const Results& wanted);

// Such as "the values of topic 'out'".
std::string to_string(const Mismatch::Part& part);

}  // namespace weir::checkers
