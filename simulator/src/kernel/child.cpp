#include "kernel/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

namespace weir::kernel {
namespace {

// The tag that a child sends once its work has returned, since the user's code may call exit(0).
constexpr char returned = '\0';
constexpr std::size_t header_bytes = 1 + sizeof(std::size_t);

[[noreturn]] void throw_system_error(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

void detach_from_terminal(std::FILE* errors) {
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
[[noreturn]] void run_and_exit(const std::function<void(const ToParent&)>& work,
                               const ToParent& parent, Child::Output output) noexcept {
  try {
    work(parent);
  } catch (...) {
    std::terminate();
  }
  parent.send(returned);
  // Only exit() flushes streams and lets a leak checker look.
  if (output == Child::Output::inherited) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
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

Channel::~Channel() { close(socket_); }

void Channel::send(char tag, std::string_view text) const {
  const std::size_t size = text.size();
  std::string bytes(header_bytes, tag);
  std::memcpy(&bytes[1], &size, sizeof size);
  bytes += text;
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<Channel::Message> Channel::receive(std::chrono::milliseconds at_most) {
  pollfd watched{.fd = socket_, .events = POLLIN};
  do {
    if (std::optional<Message> message = take_message()) return message;
  } while (!closed_ && poll(&watched, 1, static_cast<int>(at_most.count())) > 0 && read_more());
  return std::nullopt;
}

std::optional<Channel::Message> Channel::take_message() {
  const std::string_view rest = std::string_view(buffer_).substr(taken_);
  if (rest.size() < header_bytes) return std::nullopt;
  std::size_t size = 0;
  std::memcpy(&size, &rest[1], sizeof size);
  if (rest.size() < header_bytes + size) return std::nullopt;
  taken_ += header_bytes + size;
  return Message{rest[0], std::string(rest.substr(header_bytes, size))};
}

bool Channel::read_more() {
  std::array<char, 1 << 16> bytes{};
  const ssize_t count = read(socket_, bytes.data(), bytes.size());
  closed_ = count == 0 || (count < 0 && errno != EINTR);
  if (count <= 0) return false;
  buffer_.erase(0, std::exchange(taken_, 0)).append(bytes.data(), static_cast<std::size_t>(count));
  return true;
}

int Child::open_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("socketpair");
  channel_ = std::make_unique<Channel>(ends[0]);
  return ends[1];
}

Child::Child(const std::function<void(const ToParent&)>& work, Output output) {
  if (output == Output::captured) errors_.reset(std::tmpfile());
  const Channel childs_end(open_channel());
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw_system_error("fork");
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  channel_.reset();
  watch_.beat_from_here();
  if (output != Output::inherited) detach_from_terminal(errors_.get());
  run_and_exit(work, childs_end, output);
}

Child::Child(std::string command) {
  const Channel childs_end(open_channel());
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, childs_end.socket_, STDIN_FILENO);
  // What a topology prints must not get between the parent's results.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const std::array<char*, 3> arguments{program_invocation_name, command.data(), nullptr};
  const int error =
      posix_spawn(&pid_, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + command);
}

void Child::freeze() const {
  ::kill(pid_, SIGSTOP);
  await_frozen();
}

void Child::await_frozen() const {
  siginfo_t info{};
  TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT));
}

void Child::thaw() const { ::kill(pid_, SIGCONT); }

void Child::kill() {
  if (ended()) return;
  ::kill(pid_, SIGKILL);
  reap();
}

void Child::listen(std::span<Child* const> children, std::chrono::milliseconds at_most) {
  std::vector<pollfd> watched;
  watched.reserve(children.size());
  for (const Child* child : children)
    watched.push_back({.fd = child->ended() ? -1 : child->channel_->socket_, .events = POLLIN});
  int ready = 0;
  do {
    const std::chrono::milliseconds wait = std::min(at_most, BlockWatch::interval);
    at_most -= wait;
    ready = poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    if (ready < 0 && errno != EINTR) throw_system_error("poll");
    for (std::size_t i = 0; i < children.size(); ++i) {
      if (watched[i].revents != 0) children[i]->receive();
      if (!children[i]->ended()) children[i]->watch_.look_at(children[i]->pid_);
    }
  } while (ready == 0 && at_most.count() > 0);
}

const std::string* Child::find(char tag) const {
  const auto found = std::ranges::find(messages_.rbegin(), messages_.rend(), tag, &Message::tag);
  return found == messages_.rend() ? nullptr : &found->text;
}

void Child::receive() {
  channel_->read_more();
  while (std::optional<Message> message = channel_->take_message())
    messages_.push_back(std::move(*message));
  if (channel_->closed()) reap();
}

void Child::reap() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  if (status == 0 && find(returned) != nullptr) return;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  std::optional<std::string> hang = watch_.hang();
  if (signal == SIGPROF) hang = "one step keeps the processor busy without end";
  death_ = {.cause = signal == 0 ? fmt::format("exit status {}", WEXITSTATUS(status))
                                 // NOLINTNEXTLINE(concurrency-mt-unsafe)
                                 : fmt::format("signal {} ({})", signal, strsignal(signal)),
            .stderr_tail = end_of(errors_.get())};
  if (hang) death_ = {true, *hang, death_->stderr_tail};
}

void allow_processor_time(std::chrono::milliseconds time) {
  const itimerval timer{
      .it_value = {.tv_sec = time.count() / 1000, .tv_usec = time.count() % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  set_patience(std::min(time / 2, std::chrono::milliseconds(2000)));
}

}  // namespace weir::kernel
