#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/raw_client.hpp"

namespace weir::bench {

class Topics {
 public:
  explicit Topics(const std::string& brokers);

  std::vector<std::string> starting_with(const std::string& prefix) const;
  // Returns once every partition answers.
  void create(const std::string& name, const std::string& cleanup_policy) const;
  // Returns once they are gone.
  void remove_starting_with(const std::string& prefix) const;
  // The sum of the partitions' end offsets.
  std::int64_t length(const std::string& name) const;

 private:
  RawClient client_;
  kafka::QueuePtr replies_;
};

}  // namespace weir::bench
