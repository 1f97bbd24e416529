// The linker may pick an instrumented copy of any inline function, which would call back in here.
// So the hooks use none, until they have put the listener aside.
#include "probes/hooks.hpp"

#include <unwind.h>

#include <cstddef>
#include <cstring>

namespace weir::probes {
namespace {

using searching::ProbeListener;
using searching::Site;

// What a frame pointer points at.
struct Frame {
  const Frame* caller;
  std::uintptr_t returns_to;
};

constinit MarkTable marks;
constinit thread_local ProbeListener* active_listener = nullptr;
// The user's code has called a comparing function, which may not have returned yet.
constinit thread_local bool comparing_for_user = false;

Address return_address(const Frame* frame) { return frame->returns_to - marks.load_address; }

[[gnu::always_inline]] inline Marks marks_of(Address returns_to) {
  if (returns_to >= marks.end) return 0;
  return __atomic_load_n(&marks.entries[returns_to / MarkTable::bytes_per_entry], __ATOMIC_RELAXED);
}

[[gnu::always_inline]] inline Marks marks_of(const Frame* frame) {
  return marks_of(return_address(frame));
}

Site combined(Site site, std::uint64_t more) { return (site * 0x9e3779b97f4a7c15) ^ more; }

template <class Tell>
void tell_listener(Tell tell) {
  ProbeListener* const told = active_listener;
  active_listener = nullptr;
  tell(*told);
  active_listener = told;
}

// Goes up the stack from a comparison, in search of the user's call.
struct CallerSearch {
  // Enough for std::set<std::string>::contains at -O0.
  int frames_left = 14;
  Site site = 0;
  bool found = false;

  bool goes_on_after(Address returns_to) {
    if (returns_to >= marks.end) return false;
    site = combined(site, returns_to);
    found = (marks_of(returns_to) & mark::user) != 0;
    return !found && --frames_left > 0;
  }
};

// Zero if no call of the user's has led here.
[[gnu::noinline]] Site site_in_comparing_function(const Frame* frame) {
  CallerSearch search;
  while ((marks_of(frame) & mark::instrumented) != 0) {
    if (!search.goes_on_after(return_address(frame))) return search.found ? search.site : 0;
    frame = frame->caller;
  }
  // The linker has picked a function's copy that may have no frame pointer. This way is far slower.
  search = {};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        const Address returns_to = _Unwind_GetIP(context) - marks.load_address;
        return static_cast<CallerSearch*>(state)->goes_on_after(returns_to) ? _URC_NO_REASON
                                                                            : _URC_END_OF_STACK;
      },
      &search);
  return search.found ? search.site : 0;
}

// Calls `tell(listener, site)` if the comparison is the user's, or is made on the user's behalf.
template <class Tell>
[[gnu::always_inline]] inline void on_comparison(Tell tell) {
  if (active_listener == nullptr) return;
  const auto* hook = static_cast<const Frame*>(__builtin_frame_address(0));
  Site site = 0;
  if ((marks_of(hook) & mark::user) != 0) {
    site = return_address(hook);
  } else if (comparing_for_user) {
    site = site_in_comparing_function(hook);
    comparing_for_user = site != 0;
  }
  if (site != 0) tell_listener([=](ProbeListener& told) { tell(told, site); });
}

// Compilers trace no comparison of pointers, but some are cast to integers, and ASLR changes those.
// Linux puts stacks, mappings and a position-independent program's heap in this range.
bool may_be_address(std::int64_t value) { return value >> 46 == 1; }

[[gnu::always_inline]] inline void on_integers(std::int64_t left, std::int64_t right,
                                               bool is_constant) {
  on_comparison([=](ProbeListener& told, Site site) {
    if (may_be_address(left) || (!is_constant && may_be_address(right))) return;
    told.compared(site, left, right, is_constant);
  });
}

[[gnu::always_inline]] inline void on_reals(double left, double right) {
  on_comparison([=](ProbeListener& told, Site site) { told.compared(site, left, right); });
}

[[gnu::always_inline]] inline void on_bytes(const void* left, std::size_t left_size,
                                            const void* right, std::size_t right_size) {
  on_comparison([=](ProbeListener& told, Site site) {
    told.compared(site, std::string_view(static_cast<const char*>(left), left_size),
                  std::string_view(static_cast<const char*>(right), right_size));
  });
}

[[gnu::always_inline]] inline void on_c_strings(const char* left, const char* right,
                                                std::size_t limit = PTRDIFF_MAX) {
  on_comparison([=](ProbeListener& told, Site site) {
    told.compared(site, std::string_view(left, strnlen(left, limit)),
                  std::string_view(right, strnlen(right, limit)));
  });
}

}  // namespace

// The compilers and the linker's --wrap fix these names.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void __sanitizer_cov_trace_pc() {
  const auto* hook = static_cast<const Frame*>(__builtin_frame_address(0));
  const Address block = return_address(hook);
  if (block >= marks.end) return;
  const Marks known = marks_of(hook);
  if ((known & mark::hit) == 0)
    __atomic_fetch_or(&marks.entries[block / MarkTable::bytes_per_entry], mark::hit,
                      __ATOMIC_RELAXED);
  if ((known & (mark::user | mark::comparing)) == 0 || active_listener == nullptr) return;
  if ((known & mark::user) != 0) {
    tell_listener([=](ProbeListener& told) { told.entered(block); });
  } else if ((marks_of(hook->caller) & mark::user) != 0) {
    comparing_for_user = true;
  }
}

void __sanitizer_cov_trace_cmp1(std::uint8_t left, std::uint8_t right) {
  on_integers(static_cast<std::int8_t>(left), static_cast<std::int8_t>(right), false);
}
void __sanitizer_cov_trace_cmp2(std::uint16_t left, std::uint16_t right) {
  on_integers(static_cast<std::int16_t>(left), static_cast<std::int16_t>(right), false);
}
void __sanitizer_cov_trace_cmp4(std::int32_t left, std::int32_t right) {
  on_integers(left, right, false);
}
void __sanitizer_cov_trace_cmp8(std::int64_t left, std::int64_t right) {
  on_integers(left, right, false);
}
void __sanitizer_cov_trace_const_cmp1(std::uint8_t constant, std::uint8_t value) {
  on_integers(static_cast<std::int8_t>(value), static_cast<std::int8_t>(constant), true);
}
void __sanitizer_cov_trace_const_cmp2(std::uint16_t constant, std::uint16_t value) {
  on_integers(static_cast<std::int16_t>(value), static_cast<std::int16_t>(constant), true);
}
void __sanitizer_cov_trace_const_cmp4(std::int32_t constant, std::int32_t value) {
  on_integers(value, constant, true);
}
void __sanitizer_cov_trace_const_cmp8(std::int64_t constant, std::int64_t value) {
  on_integers(value, constant, true);
}
void __sanitizer_cov_trace_cmpf(float left, float right) { on_reals(left, right); }
void __sanitizer_cov_trace_cmpd(double left, double right) { on_reals(left, right); }

// `cases` holds their number, their width in bits, and then their values.
void __sanitizer_cov_trace_switch(std::uint64_t value, const std::uint64_t* cases) {
  on_comparison([=](ProbeListener& told, Site site) {
    const auto extended = [unused_bits = 64 - cases[1]](std::uint64_t bits) {
      return static_cast<std::int64_t>(bits << unused_bits) >> unused_bits;
    };
    for (std::uint64_t i = 0; i < cases[0]; ++i)
      told.compared(combined(site, i), extended(value), extended(cases[2 + i]), true);
  });
}

int __real_memcmp(const void* left, const void* right, std::size_t size);
int __real_strcmp(const char* left, const char* right);
int __real_strncmp(const char* left, const char* right, std::size_t limit);
int __real_strcasecmp(const char* left, const char* right);

int __wrap_memcmp(const void* left, const void* right, std::size_t size) {
  on_bytes(left, size, right, size);
  return __real_memcmp(left, right, size);
}
int __wrap_strcmp(const char* left, const char* right) {
  on_c_strings(left, right);
  return __real_strcmp(left, right);
}
int __wrap_strncmp(const char* left, const char* right, std::size_t limit) {
  on_c_strings(left, right, limit);
  return __real_strncmp(left, right, limit);
}
int __wrap_strcasecmp(const char* left, const char* right) {
  on_c_strings(left, right);
  return __real_strcasecmp(left, right);
}

// For weir/detail/traced_strings.hpp.
bool weir_strings_equal(const char* left, std::size_t left_size, const char* right,
                        std::size_t right_size) noexcept {
  on_bytes(left, left_size, right, right_size);
  return left_size == right_size && (left_size == 0 || __real_memcmp(left, right, left_size) == 0);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

void use_marks(const MarkTable& table) {
  marks.load_address = table.load_address;
  marks.entries = table.entries;
  // Last, since another thread may be in a hook.
  __atomic_store_n(&marks.end, table.end, __ATOMIC_RELEASE);
}

void set_this_threads_listener(ProbeListener* listener) {
  active_listener = listener;
  comparing_for_user = false;
}

Address block_hook(const MachineCode& code) { return code.address_of(__sanitizer_cov_trace_pc); }

std::vector<Address> comparison_hooks(const MachineCode& code) {
  const auto addresses = [&](auto*... hooks) { return std::vector{code.address_of(hooks)...}; };
  return addresses(__sanitizer_cov_trace_cmp1, __sanitizer_cov_trace_cmp2,
                   __sanitizer_cov_trace_cmp4, __sanitizer_cov_trace_cmp8,
                   __sanitizer_cov_trace_const_cmp1, __sanitizer_cov_trace_const_cmp2,
                   __sanitizer_cov_trace_const_cmp4, __sanitizer_cov_trace_const_cmp8,
                   __sanitizer_cov_trace_cmpf, __sanitizer_cov_trace_cmpd,
                   __sanitizer_cov_trace_switch, __wrap_memcmp, __wrap_strcmp, __wrap_strncmp,
                   __wrap_strcasecmp, weir_strings_equal);
}

}  // namespace weir::probes
