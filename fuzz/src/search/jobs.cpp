#include "search/jobs.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>
#include <vector>

namespace weir {
namespace {

using Passes = std::function<bool(std::int64_t, Tally&)>;

// Lives in memory that the processes share.
struct Board {
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> first_failure = 0;
  struct Job {
    Tally tally;
    std::int64_t current = 0;
  };
  std::array<Job, max_jobs> jobs;
};
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

std::shared_ptr<Board> make_board() {
  void* memory =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {new (memory) Board, [](Board* board) { munmap(board, sizeof(Board)); }};
}

bool passes_quietly(const Passes& passes, Board::Job& job) {
  try {
    return passes(job.current, job.tally);
  } catch (...) {
    // The parent does this number again, and so meets the exception itself.
    return false;
  }
}

[[noreturn]] void work(Board& board, Board::Job& job, const Passes& passes, pid_t parent) {
  while (getppid() == parent) {
    job.current = board.next++;
    if (job.current >= board.first_failure) break;
    if (passes_quietly(passes, job)) continue;
    std::int64_t least = board.first_failure;
    while (job.current < least && !board.first_failure.compare_exchange_weak(least, job.current)) {
    }
  }
  _exit(0);
}

}  // namespace

std::optional<std::int64_t> first_to_fail(std::int64_t count, int jobs, const Passes& passes,
                                          Tally& total) {
  if (jobs <= 1) {
    for (std::int64_t number = 0; number < count; ++number) {
      if (!passes(number, total)) return number;
    }
    return std::nullopt;
  }

  const std::shared_ptr<Board> board = make_board();
  board->first_failure = count;
  std::fflush(nullptr);
  const pid_t parent = getpid();
  std::vector<pid_t> children;
  while (std::ssize(children) < std::min(jobs, max_jobs)) {
    const pid_t child = fork();
    if (child == 0) work(*board, board->jobs.at(children.size()), passes, parent);
    // Fewer jobs do the same work.
    if (child < 0) break;
    children.push_back(child);
  }
  if (children.empty()) throw std::system_error(errno, std::generic_category(), "fork");

  std::string death;
  for (std::size_t i = 0; i < children.size(); ++i) {
    int status = 0;
    while (waitpid(children[i], &status, 0) < 0 && errno == EINTR) {
    }
    total += board->jobs.at(i).tally;
    if (status == 0) continue;
    death = fmt::format("the process doing run {} {}", board->jobs.at(i).current + 1,
                        WIFSIGNALED(status)
                            ? fmt::format("died of signal {}", WTERMSIG(status))
                            : fmt::format("exited with status {}", WEXITSTATUS(status)));
    board->first_failure = 0;
  }
  if (!death.empty()) throw Error(death);
  const std::int64_t first = board->first_failure;
  return first < count ? std::optional(first) : std::nullopt;
}

}  // namespace weir
