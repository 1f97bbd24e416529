#include "exhibit.hpp"

namespace gallery {

Shown::Shown(const Exhibit& exhibit) {
  weir::Config config;
  for (const bool fixed : {false, true}) {
    for (const auto& [name, value] : (fixed ? exhibit.fixed_config : exhibit.config).properties())
      config.set(name, value);
    const auto topology = [build = exhibit.build, fixed] {
      weir::StreamsBuilder builder;
      build(builder, fixed);
      return builder.build();
    };
    const weir::Registration registration({.name = exhibit.name + (fixed ? "-mended" : ""),
                                           .summary = fixed ? "Its fix" : exhibit.mistake,
                                           .topology = topology,
                                           .inputs = weir::inputs_for(topology, exhibit.inputs),
                                           .config = config,
                                           .checks = exhibit.checks,
                                           .producers = exhibit.producers});
  }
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
