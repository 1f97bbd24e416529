// A processor that a test writes as a lambda.
#pragma once

#include <functional>
#include <vector>

#include "support/rig.hpp"

namespace weir::testing_support {

using Context = Processor<Text, Text>::Context;
using Incoming = Processor<Text, Text>::Record;
using Handle = std::function<void(const Incoming&)>;
// Stands for init(), and gives what stands for process().
using Script = std::function<Handle(Context&)>;

class Scripted : public Processor<Text, Text> {
 public:
  explicit Scripted(Script script) : script_(std::move(script)) {}

 private:
  void init(Context& context) override { handle_ = script_(context); }
  void process(const Record& record, Context& /*context*/) override {
    if (handle_) handle_(record);
  }

  Script script_;
  Handle handle_;
};

inline auto supplier(const Script& script) {
  return [script] { return Scripted(script); };
}

inline Wiring scripted(const Script& script, const std::vector<AnyStoreSpec>& stores = {}) {
  return [=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").process(supplier(script), {stores, "p"}).to("out");
  };
}

// The error that the first record meets, or that init() does.
inline Text error_with(const Script& script, const std::vector<AnyStoreSpec>& stores = {}) {
  Rig rig(scripted(script, stores));
  rig.send("in", "k", "v", 1);
  return rig.error();
}

}  // namespace weir::testing_support
