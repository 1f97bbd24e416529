// The control flow of a C++ source file, as far as its braces and keywords show it.
//
// An optimizer moves, merges and drops the instructions of single lines, so what ran is judged for
// whole passages of the source.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace weir::probes {

struct Outline {
  // A function's or a lambda's body.
  struct Body {
    std::optional<std::size_t> written_in;
  };

  // Statements that run one after the other, up to and with the condition of a branch or a loop.
  struct Passage {
    std::size_t body = 0;
    // An earlier passage of that body, which has run if this one has.
    std::optional<std::size_t> after;
    // Not so for a lone label, or the list in a braced initializer.
    bool has_statement = false;
    // It has GoogleTest's FAIL or ADD_FAILURE.
    bool fails_test = false;
  };

  struct Line {
    // The innermost one, from a lambda's introducer to its closing brace.
    std::optional<std::size_t> body;
    // None on a line of only braces, comments or `else`.
    std::vector<std::size_t> passages;
  };

  std::vector<Body> bodies;
  std::vector<Passage> passages;
  // By number, from 1.
  std::vector<Line> lines;
};

Outline outline_of(std::string_view source);

}  // namespace weir::probes
