#include "kernel/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace weir::kernel {
namespace {

// Tells a return from a call of exit(0) in the user's code.
constexpr char returned = '\0';
constexpr std::size_t header_bytes = 1 + sizeof(std::size_t);

[[noreturn]] void throw_system_error(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

void keep_apart(std::FILE* errors) {
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  std::signal(SIGPROF, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(errors != nullptr ? fileno(errors) : nowhere, STDERR_FILENO);
}

// No exception may leave this, or the child would go on as a second parent.
[[noreturn]] void live(const std::function<void(const ToParent&)>& work, const ToParent& parent,
                       Child::Voice voice) noexcept {
  try {
    work(parent);
  } catch (...) {
    std::terminate();
  }
  parent.send(returned);
  // Only exit() flushes streams and lets a leak checker look.
  if (voice == Child::Voice::heard) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  _exit(0);
}

std::string end_of(std::FILE* file) {
  constexpr long most_bytes = 4000;
  if (file == nullptr || std::fseek(file, 0, SEEK_END) != 0) return {};
  const long size = std::ftell(file);
  if (size <= 0 || std::fseek(file, std::max(0L, size - most_bytes), SEEK_SET) != 0) return {};
  std::string text(most_bytes, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file));
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

}  // namespace

void ToParent::send(char tag, std::string_view text) const {
  const std::size_t size = text.size();
  std::string bytes(header_bytes, tag);
  std::memcpy(&bytes[1], &size, sizeof size);
  bytes += text;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

Child::Child(const std::function<void(const ToParent&)>& work, Voice voice)
    : errors_(voice == Voice::kept ? std::tmpfile() : nullptr, &std::fclose) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw_system_error("pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  std::fflush(nullptr);
  const pid_t own = getpid();
  pid_ = fork();
  if (pid_ == 0) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (getppid() != own) _exit(1);
    close(ends[0]);
    if (voice != Voice::heard) keep_apart(errors_.get());
    live(work, ToParent(ends[1]), voice);
  }
  const int cause = errno;
  close(ends[1]);
  descriptor_ = ends[0];
  if (pid_ > 0) return;
  close(descriptor_);
  throw std::system_error(cause, std::generic_category(), "fork");
}

Child::~Child() {
  if (!ended()) {
    kill(pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(descriptor_);
}

void Child::listen(std::span<Child* const> children, std::chrono::milliseconds at_most) {
  std::vector<pollfd> watched;
  watched.reserve(children.size());
  for (const Child* child : children)
    watched.push_back({.fd = child->ended() ? -1 : child->descriptor_, .events = POLLIN});
  if (poll(watched.data(), watched.size(), static_cast<int>(at_most.count())) < 0 && errno != EINTR)
    throw_system_error("poll");
  for (std::size_t i = 0; i < children.size(); ++i) {
    if (watched[i].revents != 0) children[i]->receive();
  }
}

const std::string* Child::find(char tag) const {
  const auto found = std::ranges::find(messages_.rbegin(), messages_.rend(), tag, &Message::tag);
  return found == messages_.rend() ? nullptr : &found->text;
}

void Child::receive() {
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
  if (count < 0 && errno != EINTR) throw_system_error("read");
  if (count == 0) reap();
  if (count <= 0) return;

  unread_.append(buffer.data(), static_cast<std::size_t>(count));
  std::string_view rest = unread_;
  while (rest.size() >= header_bytes) {
    std::size_t size = 0;
    std::memcpy(&size, &rest[1], sizeof size);
    if (rest.size() < header_bytes + size) break;
    messages_.push_back({rest[0], std::string(rest.substr(header_bytes, size))});
    rest.remove_prefix(header_bytes + size);
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void Child::reap() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  if (status == 0 && find(returned) != nullptr) return;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  death_ = {.hung = signal == SIGPROF,
            .cause = signal == 0 ? fmt::format("exit status {}", WEXITSTATUS(status))
                                 // NOLINTNEXTLINE(concurrency-mt-unsafe)
                                 : fmt::format("signal {} ({})", signal, strsignal(signal)),
            .last_words = end_of(errors_.get())};
}

void allow_processor_time(std::chrono::milliseconds time) {
  const itimerval timer{
      .it_value = {.tv_sec = time.count() / 1000, .tv_usec = time.count() % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace weir::kernel
