#include "dsl/aggregator/group_row.hpp"

#include <fmt/format.h>

#include "base/binary.hpp"
#include "ports/storage.hpp"
#include "state/stores/stored_headers.hpp"

namespace weir::detail {
namespace {

constexpr std::uint8_t format_version = 1;

void put_texts(Bytes& out, const std::set<std::string>& texts) {
  put_int(out, static_cast<std::int32_t>(texts.size()));
  for (const std::string& text : texts) put_blob(out, text);
}

std::set<std::string> read_texts(BinaryReader& reader) {
  std::set<std::string> texts;
  for (auto count = reader.get<std::int32_t>(); count > 0; --count)
    texts.emplace_hint(texts.end(), reader.blob().value_or(""));
  return texts;
}

}  // namespace

Bytes GroupRow::encode() const {
  Bytes out;
  put_int(out, format_version);
  put_int(out, static_cast<std::uint8_t>(status));
  for (const std::int64_t number : {count, corrections, since, timestamp}) put_int(out, number);
  put_texts(out, ids);
  put_texts(out, types);
  state::put_headers(out, headers);
  put_blob(out, value);
  return out;
}

GroupRow GroupRow::decode(BytesView bytes) {
  BinaryReader reader(bytes);
  if (const auto version = reader.get<std::uint8_t>(); version != format_version) {
    throw StorageError(
        fmt::format("an aggregator's group has format {}, and this Weir reads format {}", version,
                    format_version));
  }
  GroupRow row{.status = static_cast<GroupStatus>(reader.get<std::uint8_t>()),
               .count = reader.get<std::int64_t>(),
               .corrections = reader.get<std::int64_t>(),
               .since = reader.get<Timestamp>(),
               .timestamp = reader.get<Timestamp>(),
               .ids = read_texts(reader),
               .types = read_texts(reader)};
  if (row.status > GroupStatus::overflowed) throw SerdeError("its status is not that of a group");
  row.headers = state::read_headers(reader);
  row.value = reader.blob();
  return row;
}

}  // namespace weir::detail
