#include "inline/serdes.hpp"

#include <utility>

#include "document/json_text.hpp"
#include "document/json_value.hpp"
#include "records/encoding.hpp"

namespace weir::inlined {
namespace {

using nlohmann::json;

Serde<json> serde_for(Encoding encoding, Serde<json>::Serializer serializer) {
  return {std::move(serializer),
          [encoding](BytesView bytes) { return records::decode_json(bytes, encoding); },
          {.encoding = encoding}};
}

// The number that `key` spells, or else the key itself.
json number_in(const json& key) {
  if (!key.is_string()) return key;
  try {
    return document::parse_record_json(key.get_ref<const std::string&>());
  } catch (const SerdeError&) {
    return key;
  }
}

}  // namespace

Serde<json> value_serde_for(Encoding encoding) {
  if (encoding == Encoding::string) {
    return serde_for(encoding,
                     [](const json& value, Bytes& out) { out += document::plain_text(value); });
  }
  return serde_for(encoding, [encoding](const json& value, Bytes& out) {
    records::encode_json(value, encoding, out);
  });
}

Serde<json> key_serde_for(Encoding encoding) {
  const bool numeric =
      encoding == Encoding::int32 || encoding == Encoding::int64 || encoding == Encoding::float64;
  if (!numeric) return value_serde_for(encoding);
  return serde_for(encoding, [encoding](const json& key, Bytes& out) {
    records::encode_json(number_in(key), encoding, out);
  });
}

json new_key(const json& result) {
  return result.is_null() ? result : json(document::plain_text(result));
}

}  // namespace weir::inlined
