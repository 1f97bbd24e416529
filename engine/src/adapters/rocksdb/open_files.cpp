#include "adapters/rocksdb/open_files.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "ports/storage.hpp"

namespace weir::rocks {
namespace {

// A database holds its lock, two logs, its manifest, and its folder twice.
constexpr std::size_t files_of_idle_database = 6;
// Sockets and the like.
constexpr std::size_t other_files = 64;
// RocksDB's minimum for max_open_files. It reserves 10 of them for files other than tables.
constexpr std::size_t least_open_files = 20;
constexpr std::size_t most_open_files = 4'096;

rlimit open_file_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit;
}

}  // namespace

void raise_open_file_limit() {
  rlimit limit = open_file_limit();
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

int open_files_each(std::size_t databases) {
  // A quarter is left for the rest of the program.
  const std::size_t share = open_file_limit().rlim_cur / 4 * 3 / std::bit_ceil(databases);
  return static_cast<int>(std::clamp(share, least_open_files, most_open_files));
}

void require_open_files_for(std::size_t databases) {
  const std::size_t needed = other_files + (databases * files_of_idle_database);
  if (needed <= open_file_limit().rlim_cur) return;
  throw StorageError(fmt::format("the stores of {} tasks need at least {} open files. {}",
                                 databases, needed, open_file_advice()));
}

std::string open_file_advice() {
  return fmt::format(
      "This process has a limit of {} open files (RLIMIT_NOFILE). Raise the hard limit to {} for "
      "each stateful task, as with `ulimit -n` or systemd's LimitNOFILE, or run more instances.",
      open_file_limit().rlim_cur, 2 * least_open_files);
}

}  // namespace weir::rocks
