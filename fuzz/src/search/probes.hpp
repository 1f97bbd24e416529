// What the code that weir_instrument() has compiled tells a search.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::searching {

// A place in the user's code. It is the same in every process of one program, wherever that is
// loaded.
using Site = std::uint64_t;

// Hears of the user's own code, and not of the libraries that it includes. It must not throw.
class ProbeListener {
 public:
  virtual ~ProbeListener() = default;
  virtual void entered(Site block) = 0;
  // Narrow integers are sign-extended. With `is_constant`, `right` is the constant.
  virtual void compared(Site site, std::int64_t left, std::int64_t right, bool is_constant) = 0;
  virtual void compared(Site site, double left, double right) = 0;
  virtual void compared(Site site, std::string_view left, std::string_view right) = 0;
};

class Probes {
 public:
  virtual ~Probes() = default;
  // For the process that forks the runs. It forgets which lines earlier searches have reached.
  // The first call takes up to about half a second, and throws if the program is stripped or
  // binutils are missing.
  virtual void begin_search() = 0;
  // For a run's process. Null stops the listening; lines count as reached either way.
  virtual void listen(ProbeListener* listener) = 0;
  // Over all processes since begin_search(), each as "FILE:LINE" or "FILE:FIRST-LAST". Each
  // call takes about half a second.
  virtual std::vector<std::string> lines_never_reached() const = 0;
};

}  // namespace weir::searching

// Null unless the program links an instrumented target.
extern "C" [[gnu::weak]] weir::searching::Probes* weir_probes();
