#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "weir/types.hpp"

namespace weir {

// Where a serde's bytes come from, or are going. It lasts only for the call.
struct SerdeContext {
  // For a store, its changelog's name.
  std::string_view topic;
  bool is_key = false;
  // The record's. A store keeps none.
  std::span<const Header> headers;
  // For Weir's own use.
  Headers* added_headers = nullptr;

  // Puts a header on the record that is being written to a topic, in place of any of that name.
  // Anywhere else it does nothing.
  void set_header(std::string name, std::optional<Bytes> value) const {
    if (added_headers != nullptr) added_headers->push_back({std::move(name), std::move(value)});
  }
};

}  // namespace weir
