#pragma once

#include <any>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cluster/driver.hpp"

namespace weir::cluster {

// What the effects' stand-ins have answered. They are the outside services, so no replay calls
// them.
class StandInReplies {
 public:
  std::any call_and_keep(const detail::EffectCall& effect) {
    Reply& reply = replies_[{std::string(effect.name), std::string(effect.id)}].emplace_back();
    try {
      return reply.value = effect.stand_in();
    } catch (...) {
      reply.error = std::current_exception();
      throw;
    }
  }

  // Gives each call's answers again in their order. The last stands for any more.
  StandIn replay() const {
    return [this, used = std::map<Call, std::size_t>()](const detail::EffectCall& effect) mutable {
      const auto known = replies_.find({std::string(effect.name), std::string(effect.id)});
      if (known == replies_.end()) return effect.stand_in();
      const Reply& reply = known->second[std::min(used[known->first]++, known->second.size() - 1)];
      if (reply.error) std::rethrow_exception(reply.error);
      return reply.value;
    };
  }

 private:
  // The effect's name, and the id.
  using Call = std::pair<std::string, std::string>;
  struct Reply {
    std::any value;
    std::exception_ptr error;
  };

  std::map<Call, std::vector<Reply>> replies_;
};

}  // namespace weir::cluster
