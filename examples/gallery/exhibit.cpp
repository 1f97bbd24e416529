#include "exhibit.hpp"

namespace gallery {
namespace {

std::map<Text, weir::RegisteredTopology>& all_shown() {
  static std::map<Text, weir::RegisteredTopology> shown;
  return shown;
}

}  // namespace

Shown::Shown(const Exhibit& exhibit) {
  weir::Config config = exhibit.config;
  Text previous;
  const auto show = [&](const Text& suffix, const Text& summary,
                        const std::function<void(weir::StreamsBuilder&)>& build) {
    const auto topology = [build] {
      weir::StreamsBuilder builder;
      build(builder);
      return builder.build();
    };
    const weir::RegisteredTopology entry{.name = exhibit.name + suffix,
                                         .summary = summary,
                                         .topology = topology,
                                         .inputs = weir::inputs_for(topology, exhibit.inputs),
                                         .config = config,
                                         .checks = exhibit.checks,
                                         .producers = exhibit.producers,
                                         .invariant = exhibit.invariant,
                                         .close_windows = exhibit.close_windows,
                                         .final_wait = exhibit.final_wait,
                                         .previous = previous};
    const weir::Registration registration(entry);
    all_shown().emplace(entry.name, entry);
  };

  if (exhibit.before) {
    show("-before", "What ran before " + exhibit.name, exhibit.before);
    previous = exhibit.name + "-before";
  }
  show("", exhibit.mistake, [build = exhibit.build](auto& builder) { build(builder, false); });
  for (const auto& [name, value] : exhibit.fixed_config.properties()) config.set(name, value);
  show("-mended", "Its fix", [build = exhibit.build](auto& builder) { build(builder, true); });
}

const weir::RegisteredTopology& registered(std::string_view name) {
  return all_shown().at(Text(name));
}

weir::Events visits(const weir::EventShape& shape) {
  return weir::events("visits", weir::names("c"), weir::names("/page"), shape);
}

weir::Events payments(weir::EventShape shape) {
  shape.keys = weir::Keys::fresh;
  const auto payment = rc::gen::construct<Payment>(rc::gen::element<Text>("ada", "bob", "cy"),
                                                   rc::gen::inRange<Count>(1, 1000),
                                                   rc::gen::inRange<Count>(0, 100));
  return weir::events("payments", weir::names("p"), payment, shape);
}

}  // namespace gallery
