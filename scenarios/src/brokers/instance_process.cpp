#include "brokers/instance_process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "brokers/instance/instance_main.hpp"

namespace weir::brokers {
namespace {

// A fresh image, since librdkafka's threads make a fork unsafe. Returns an errno.
int spawn(pid_t& pid, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  // What a topology prints must not get between the results.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  // A process group of its own, so that Ctrl-C leaves it to its parent.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string program = program_invocation_name;
  std::string command = replay_instance_command;
  const std::array<char*, 3> arguments{program.data(), command.data(), nullptr};
  const int error =
      posix_spawn(&pid, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

InstanceProcess::InstanceProcess(const Launch& launch) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for an instance");
  channel_ = std::make_unique<Channel>(ends[0]);
  const int error = spawn(pid_, ends[1]);
  close(ends[1]);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start an instance");
  channel_->send(launch);
}

InstanceProcess::~InstanceProcess() { kill(); }

void InstanceProcess::freeze() const {
  ::kill(pid_, SIGSTOP);
  await_frozen();
}

void InstanceProcess::await_frozen() const {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT) < 0 &&
         errno == EINTR) {
  }
}

void InstanceProcess::thaw() const { ::kill(pid_, SIGCONT); }

std::string InstanceProcess::kill() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return {};
  ::kill(pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? fmt::format("signal {}", WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace weir::brokers
