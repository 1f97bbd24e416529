#include "cluster/life.hpp"

#include "cluster/wrapped_serdes.hpp"
#include "disk/filling_storage.hpp"
#include "support/numbers.hpp"
#include "topology/codec_wrapper.hpp"

namespace weir::sim {
namespace {

// Serdes are the user's code too, and are called in the middle of a record's way.
class ThrowingCodec final : public CodecWrapper {
 public:
  ThrowingCodec(detail::CodecPtr codec, Traps& traps)
      : CodecWrapper(std::move(codec)), traps_(traps) {}

  void encode(const void* value, Bytes& out, const SerdeContext& context) const override {
    if (traps_.spring(Fault::Kind::exception, std::nullopt))
      throw std::runtime_error(fmt::format("an exception {}", injected_mark));
    CodecWrapper::encode(value, out, context);
  }

 private:
  Traps& traps_;
};

Topology build_topology(const Site& site, Recorder& recorder, Traps& traps) {
  const Topology built = site.topology();
  if (built.describe() != site.description) recorder.expect_no_tasks();
  return with_wrapped_serdes(built, [&](const SerdePlace&, detail::CodecPtr codec) {
    return std::make_shared<const ThrowingCodec>(std::move(codec), traps);
  });
}

std::size_t max_record_bytes(const Settings& settings) {
  const auto set = settings.producer.find("message.max.bytes");
  return parse_integer<std::size_t>(set == settings.producer.end() ? "" : set->second)
      .value_or(default_max_record_bytes);
}

}  // namespace

Life::Life(int number, Site& site, Disk& disk, Clock& clock, Traps& traps)
    : recorder(site.journal, site.layout, site.services, site.broker.scheduler.trace(), number),
      client(site.broker, recorder, max_record_bytes(site.settings), &traps),
      decorated(site.decorate_log ? site.decorate_log(client) : nullptr),
      storage(with_limited_space(
          disk.mount(),
          [&traps] { return traps.spring(Fault::Kind::fill_disk, std::nullopt).has_value(); })),
      entropy(site.broker.scheduler.random()),
      instance(build_topology(site, recorder, traps), site.settings,
               {decorated ? *decorated : client, *storage, clock, entropy, recorder, site.logger,
                recorder}),
      waiting_since(site.broker.scheduler.now()) {}

}  // namespace weir::sim
