#pragma once

#include <memory>
#include <utility>

#include "operators/operator.hpp"

namespace weir::operators {

// A TableView from a function of the key and the Lookup, which may own other views and scratch
// space.
template <class Get>
std::unique_ptr<TableView> view_from(Get get) {
  class View final : public TableView {
   public:
    explicit View(Get function) : get_(std::move(function)) {}
    Found get(const void* key, Lookup how) override { return get_(key, how); }

   private:
    Get get_;
  };
  return std::make_unique<View>(std::move(get));
}

}  // namespace weir::operators
