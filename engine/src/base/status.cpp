#include "base/status.hpp"

namespace weir::inline base {

std::string_view to_string(Outcome outcome) {
  switch (outcome) {
    case Outcome::ok:
      return "ok";
    case Outcome::retry:
      return "retry";
    case Outcome::abortable:
      return "abortable";
    case Outcome::fenced:
      return "fenced";
    case Outcome::refused:
      return "refused";
  }
  return "unknown";
}

}  // namespace weir::inline base
