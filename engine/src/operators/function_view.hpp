#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include "operators/operator.hpp"
#include "support/time.hpp"

namespace weir {

// A TableView from a function, which may own other views and scratch space. It takes the key and,
// if it can know the past, a time.
template <class Get>
std::unique_ptr<TableView> view_from(Get get) {
  class View final : public TableView {
   public:
    explicit View(Get function) : get_(std::move(function)) {}
    Found get(const void* key) override { return get_as_of(key, never); }
    Found get_as_of(const void* key, [[maybe_unused]] Timestamp time) override {
      if constexpr (std::invocable<Get&, const void*, Timestamp>) {
        return get_(key, time);
      } else {
        return get_(key);
      }
    }

   private:
    Get get_;
  };
  return std::make_unique<View>(std::move(get));
}

}  // namespace weir
