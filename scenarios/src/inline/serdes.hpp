// How the keys and values of inline topologies, which are all JSON, become bytes.
#pragma once

#include "weir/json.hpp"
#include "weir/serde.hpp"

namespace weir::inlined {

// The string encoding writes any other value as its compact JSON.
Serde<nlohmann::json> value_serde_for(Encoding encoding);

// As for values. New keys are text, so the numeric encodings also write the text of a number.
Serde<nlohmann::json> key_serde_for(Encoding encoding);

// What an expression's result becomes as a key: its text, unless it is null.
nlohmann::json new_key(const nlohmann::json& result);

}  // namespace weir::inlined
