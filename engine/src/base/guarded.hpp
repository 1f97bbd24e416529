#pragma once

#include <mutex>
#include <utility>

namespace weir::inline base {

// A value that can be reached only with its mutex held.
template <class T>
class Guarded {
 public:
  class Locked {
   public:
    Locked(std::mutex& mutex, T& value) : lock_(mutex), value_(value) {}
    T& operator*() const { return value_; }
    T* operator->() const { return &value_; }

   private:
    std::scoped_lock<std::mutex> lock_;
    T& value_;
  };

  Guarded() = default;
  explicit Guarded(T value) : value_(std::move(value)) {}

  Locked lock() const { return {mutex_, value_}; }

 private:
  mutable std::mutex mutex_;
  mutable T value_;
};

}  // namespace weir::inline base
