#include "topologies/life.hpp"

#include "disk/failing_storage.hpp"
#include "topologies/wrapped_serdes.hpp"

#include "topology/codec_wrapper.hpp"

namespace weir::topologies {
namespace {

// Serdes are the user's code too, and are called in the middle of a record's way.
class ThrowingCodec final : public CodecWrapper {
 public:
  ThrowingCodec(detail::CodecPtr codec, client::Traps& traps)
      : CodecWrapper(std::move(codec)), traps_(traps) {}

  void encode(const void* value, Bytes& out, const SerdeContext& context) const override {
    if (traps_.spring(faults::Fault::Kind::exception, std::nullopt))
      throw std::runtime_error(fmt::format("an exception {}", faults::injected_mark));
    CodecWrapper::encode(value, out, context);
  }

 private:
  client::Traps& traps_;
};

Topology build_topology(const Site& site, journal::ProcessRecord& record, client::Traps& traps) {
  const Topology built = site.topology();
  record.has_other_topology = built.describe() != site.description;
  return with_wrapped_serdes(built, [&](const SerdePlace&, detail::CodecPtr codec) {
    return std::make_shared<const ThrowingCodec>(std::move(codec), traps);
  });
}

std::vector<Ports> start_threads(Life& life, Site& site, Clock& clock, client::Traps& traps) {
  std::vector<Ports> ports;
  for (std::size_t actor = 0; actor < instance::actor_count(site.settings); ++actor) {
    Thread& thread = life.threads.emplace_back(site, life.record, traps);
    ports.push_back({thread.decorated ? *thread.decorated : thread.client, *life.storage, clock,
                     life.entropy, thread.recorder, site.logger, thread.recorder, thread.client});
  }
  return ports;
}

// In this order, as the arguments of a call have none.
instance::Instance start_instance(Life& life, Site& site, Clock& clock, client::Traps& traps,
                                  ApplicationState first_state) {
  Topology topology = build_topology(site, life.record, traps);
  return {std::move(topology), site.settings, start_threads(life, site, clock, traps), first_state};
}

}  // namespace

Thread::Thread(Site& site, journal::ProcessRecord& process, client::Traps& traps)
    : recorder(site.journal, site.layout, site.settings, site.services, site.broker, process),
      client(site.broker, recorder, &traps),
      decorated(site.decorate_log ? site.decorate_log(client) : nullptr) {}

Life::Life(int number, Site& site, disk::Disk& disk, Clock& clock, client::Traps& traps,
           ApplicationState first_state)
    : record{.instance = number,
             .listeners = site.listeners ? site.listeners(number) : Listeners(),
             .release = site.release},
      storage(disk::with_troubles(
          disk.mount(),
          {[&traps] {
             return traps.spring(faults::Fault::Kind::fill_disk, std::nullopt).has_value();
           },
           // Only the engine's reads count, and not a test's.
           [this, &traps] {
             return record.stepping != nullptr &&
                    traps.spring(faults::Fault::Kind::damage_disk, std::nullopt);
           },
           disk.damaged})),
      entropy(site.broker.scheduler.random()),
      instance(start_instance(*this, site, clock, traps, first_state)),
      waiting_since(site.broker.scheduler.now()) {}

}  // namespace weir::topologies
