#pragma once

#include <memory>
#include <utility>

namespace weir::detail {

// The one friend of the public classes. Weir's own code constructs them and reads their private
// parts through this, so that their public members are only those that users need.
struct Access {
  template <class T, class... Args>
  static T make(Args&&... args) {
    return T(std::forward<Args>(args)...);
  }
  template <class T, class... Args>
  static std::unique_ptr<T> make_unique(Args&&... args) {
    return std::unique_ptr<T>(new T(std::forward<Args>(args)...));
  }

  // A stream's or a table's place in the graph.
  static const auto& flow(const auto& handle) { return handle.flow_; }
  // The untyped value that any other public class wraps.
  static auto& inner(auto& handle) { return handle.inner_; }
};

}  // namespace weir::detail
