#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

#include "base/origin.hpp"
#include "base/record.hpp"

namespace weir::operators {

// What is kept of an exception.
struct CaughtError {
  std::string type;
  std::string message;

  static CaughtError of(const std::exception& error);
};

// `input` is null if the record at `origin` is no longer available. What does not fit into
// `max_bytes` is left out, and a header names the parts that are not whole.
Record dead_letter(const RecordView* input, const Origin& origin, std::string_view node,
                   const CaughtError& caught, std::size_t max_bytes);

}  // namespace weir::operators
