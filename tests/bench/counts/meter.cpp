#include "bench/counts/meter.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace weir::bench {
namespace {

thread_local std::int64_t allocations = 0;

void* note_allocation(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  ++allocations;
  return memory;
}

}  // namespace

[[gnu::noinline]] std::int64_t run_counted(const std::function<void()>& work) {
  const std::int64_t before = allocations;
  work();
  return allocations - before;
}

[[gnu::noinline]] void run_uncounted(const std::function<void()>& work) {
  const std::int64_t before = allocations;
  work();
  allocations = before;
}

}  // namespace weir::bench

// The standard library's other forms of new and delete call these.
void* operator new(std::size_t size) {
  return weir::bench::note_allocation(std::malloc(std::max<std::size_t>(size, 1)));
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto step = static_cast<std::size_t>(alignment);
  return weir::bench::note_allocation(std::aligned_alloc(step, (size + step) / step * step));
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
