#pragma once

#include <exception>
#include <functional>
#include <string>

namespace weir::testing_support {

// The message of the Expected that `action` throws.
template <class Expected>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace weir::testing_support
