#include "dsl/missing_serde.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "weir/serde.hpp"

namespace weir::detail {
namespace {

// A null std::shared_ptr still has its deleter, so the type goes wherever the codec is copied.
struct MissingFor {
  const std::type_info* type = nullptr;
  void operator()(const Codec* /*null*/) const {}
};

}  // namespace

CodecPtr missing_codec(const std::type_info& type) { return {nullptr, MissingFor{&type}}; }

void throw_empty_serde(const std::type_info& type) {
  throw SerdeError(
      fmt::format("this Serde<{}> is empty: it was made with no functions", name_of(type)));
}

void require_serde(std::string_view where, Part part, const CodecPtr& codec) {
  if (codec) return;
  const MissingFor* missing = std::get_deleter<MissingFor>(codec);
  throw TopologyError(fmt::format(
      "{0} needs a serde for its {1}, whose type {2}has no default one.\n"
      "Pass it as .{1}_serde, or include <weir/json.hpp> for a type that converts to JSON.",
      where, part == Part::key ? "key" : "value",
      missing != nullptr ? name_of(*missing->type) + " " : ""));
}

void require_serdes(std::string_view where, const CodecPtr& key, const CodecPtr& value) {
  require_serde(where, Part::key, key);
  require_serde(where, Part::value, value);
}

}  // namespace weir::detail
