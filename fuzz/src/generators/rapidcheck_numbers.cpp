// Lets a search choose the random numbers of RapidCheck's generators, which offers no way to. The
// linker's --wrap redirects the calls in the program, and the definition of rc::Random::next() those
// within a shared librapidcheck. Outside a TakeNumbers, both give RapidCheck's own numbers.
#include <absl/container/flat_hash_map.h>
#include <dlfcn.h>

#include "weir/detail/event_source.hpp"

namespace weir::detail {

struct TakeNumbers::Taken {
  ChoiceSource& source;
  // By RapidCheck's own number, since it may compute a value several times.
  absl::flat_hash_map<std::uint64_t, std::uint64_t> numbers;
};

namespace {

using Next = std::uint64_t (*)(rc::Random*);

thread_local TakeNumbers::Taken* taking = nullptr;

std::uint64_t chosen_for(std::uint64_t own) {
  if (taking == nullptr) return own;
  const auto [place, is_new] = taking->numbers.try_emplace(own);
  if (is_new) place->second = taking->source.next();
  return place->second;
}

// Null if RapidCheck is a static library.
Next next_in_shared_library() {
  static const auto next = reinterpret_cast<Next>(dlsym(RTLD_NEXT, "_ZN2rc6Random4nextEv"));
  return next;
}

}  // namespace

TakeNumbers::TakeNumbers(ChoiceSource& source) : taken_(std::make_unique<Taken>(Taken{source})) {
  taking = taken_.get();
}

TakeNumbers::~TakeNumbers() { taking = nullptr; }

std::uint64_t real_next(rc::Random* random) asm("__real__ZN2rc6Random4nextEv");
std::uint64_t wrapped_next(rc::Random* random) asm("__wrap__ZN2rc6Random4nextEv");

std::uint64_t wrapped_next(rc::Random* random) {
  const Next shared = next_in_shared_library();
  return chosen_for(shared != nullptr ? shared(random) : real_next(random));
}

}  // namespace weir::detail

// Weak, so that a static librapidcheck's takes its place.
[[gnu::weak]] rc::Random::Number rc::Random::next() { return weir::detail::wrapped_next(this); }
