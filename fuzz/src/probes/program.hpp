// The instrumented code of the running program, and which of it has run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/debug_info.hpp"
#include "probes/hooks.hpp"
#include "probes/machine_code.hpp"

namespace weir::probes {

class Program {
 public:
  // From here on the hooks record hits, also in the children that are forked.
  Program();

  void forget_hits();
  std::vector<std::string> lines_never_reached();

 private:
  // The code from one probe to the next.
  struct Block {
    Address probe = 0;
    Extent code;
    bool begins_function = false;
    InlineStack lines;
  };

  // Addresses at which a line starts.
  struct Evidence {
    std::vector<Address> may_have_run;
    // Those that follow straight on a probe that was not hit.
    std::vector<Address> missed;
  };

  // Gives the addresses of the comparing functions that it comes across.
  std::vector<Address> find_blocks(const std::vector<Call>& calls);
  void mark_users_calls(const std::vector<Call>& calls, std::vector<Address> comparing);
  Evidence gather_evidence();
  Marks& marks_at(Address returns_to) const;
  bool was_hit(const Block& block) const;

  MachineCode code_;
  DebugInfo debug_info_;
  MarkTable marks_;
  std::vector<Block> blocks_;
  std::optional<std::vector<Address>> line_starts_;
};

}  // namespace weir::probes
