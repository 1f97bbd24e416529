// Child processes. Users' code runs in them so that it can crash, hang or keep state in statics
// without harm to a search or a replay.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/heartbeat.hpp"

namespace weir::kernel {

// One end of a socket between a parent and its child. Any thread may send, and one may receive.
class Channel {
 public:
  struct Message {
    char tag = 0;
    std::string text;
  };

  // Takes ownership of the descriptor.
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // A message to a process that has ended is lost.
  void send(char tag, std::string_view text = {}) const;
  // Nothing if the time is up, a signal has come, or the channel is closed().
  std::optional<Message> receive(std::chrono::milliseconds at_most);
  // The other end has gone, and all that it sent was received.
  bool closed() const { return closed_; }

 private:
  friend class Child;

  std::optional<Message> take_message();
  bool read_more();

  int socket_;
  mutable std::mutex sending_;
  std::string buffer_;
  std::size_t taken_ = 0;
  bool closed_ = false;
};

using ToParent = Channel;

// How a child ended before its work had returned.
struct Death {
  // The child used up the time that allow_processor_time() gave it, or blocked in a user's code.
  bool hung = false;
  // Such as "signal 11 (Segmentation fault)". For a hang, a sentence on what the child was doing.
  std::string cause;
  // The end of what the child wrote to standard error, if its output was captured.
  std::string stderr_tail;
};

class Child {
 public:
  // What becomes of a forked child's output. Only standard error is ever captured.
  enum class Output : std::uint8_t { inherited, captured, discarded };
  using Message = Channel::Message;

  // Forks a child that runs `work` and dies with its parent. Unless its output is inherited, it
  // ignores Ctrl-C and dumps no core.
  Child(const std::function<void(const ToParent&)>& work, Output output);
  // Runs this program again with `command` as its argument, for a parent whose threads make a fork
  // unsafe. The child's end of the channel is its standard input. Ctrl-C does not reach it.
  explicit Child(std::string command);
  ~Child() { kill(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Waits until a child sends something or ends, a signal comes or the time is up. What was sent is
  // added to messages(). Meanwhile it ends any child that has blocked; see allow_processor_time().
  static void listen(std::span<Child* const> children, std::chrono::milliseconds at_most);

  bool ended() const { return pid_ == 0; }
  const std::optional<Death>& death() const { return death_; }
  // What listen() has received, in the order sent.
  const std::vector<Message>& messages() const { return messages_; }
  // The text of the last message with that tag, or null.
  const std::string* find(char tag) const;

  // For a conversation, in place of listen().
  Channel& channel() { return *channel_; }

  // Sends SIGSTOP, and returns once the child has stopped.
  void freeze() const;
  // Waits for a child that stops itself.
  void await_frozen() const;
  void thaw() const;
  // Does nothing if the child has ended(). What it sent can still be received.
  void kill();

 private:
  // Returns the child's end.
  int open_channel();
  void receive();
  void reap();

  pid_t pid_ = 0;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> errors_{nullptr, &std::fclose};
  std::vector<Message> messages_;
  std::optional<Death> death_;
  BlockWatch watch_;
};

// Kills the calling process once it has computed for this much longer, or has been blocked in a
// user's code for half of that, and at most 2 seconds. A busy machine or a debugger does neither.
void allow_processor_time(std::chrono::milliseconds time);

}  // namespace weir::kernel
