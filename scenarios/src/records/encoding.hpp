// JSON values to a key's or value's bytes and back. Null is for the caller to handle.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "weir/errors.hpp"
#include "weir/format.hpp"
#include "weir/types.hpp"

namespace weir::records {

// The message names only the value's type, since the value may come from a record.
class Mismatch : public SerdeError {
 public:
  Mismatch(const std::string& type, const std::string& why)
      : SerdeError("a JSON " + type + ' ' + why), complaint(why) {}

  // What follows the value, for a reader of files that quotes it.
  std::string complaint;
};

// Appends to `out`. Throws Mismatch if the encoding cannot hold the value.
void encode_json(const nlohmann::json& value, Encoding encoding, Bytes& out);

// Throws SerdeError if the bytes are not of this encoding, or are a double that JSON cannot hold.
nlohmann::json decode_json(BytesView bytes, Encoding encoding);

}  // namespace weir::records
