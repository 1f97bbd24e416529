#include "search/probes.hpp"

#include <memory>

#include "probes/hooks.hpp"
#include "probes/program.hpp"

namespace weir::probes {
namespace {

class ProgramProbes final : public searching::Probes {
 public:
  void begin_search() override {
    if (!program_) program_ = std::make_unique<Program>();
    program_->forget_hits();
  }

  void listen(searching::ProbeListener* listener) override { set_this_threads_listener(listener); }

  std::vector<std::string> lines_never_reached() const override {
    return program_ ? program_->lines_never_reached() : std::vector<std::string>();
  }

 private:
  std::unique_ptr<Program> program_;
};

}  // namespace
}  // namespace weir::probes

weir::searching::Probes* weir_probes() {
  static weir::probes::ProgramProbes probes;
  return &probes;
}
