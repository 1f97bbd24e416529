#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <new>
#include <system_error>
#include <type_traits>

namespace weir::kernel {

// An object that the children forked from now on share with their parent.
template <class T>
  requires std::is_trivially_destructible_v<T>
std::shared_ptr<T> share_with_children() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {new (memory) T{}, [](T* object) { munmap(object, sizeof(T)); }};
}

}  // namespace weir::kernel
