// JSON values to a key's or value's bytes and back. Null is for the caller to handle.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "weir/format.hpp"
#include "weir/types.hpp"

namespace weir {

// Appends to `out`. Throws SerdeError if the encoding cannot hold the value.
void encode_json(const nlohmann::json& value, Encoding encoding, Bytes& out);

// Throws SerdeError if the bytes are not of this encoding, or are a double that JSON cannot hold.
nlohmann::json decode_json(BytesView bytes, Encoding encoding);

}  // namespace weir
