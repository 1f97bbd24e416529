// Users' code runs in forked processes, so that it can crash, hang or keep state in statics without
// harm to the search.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::kernel {

// A child's way to its parent.
class ToParent {
 public:
  explicit ToParent(int descriptor) : descriptor_(descriptor) {}
  void send(char tag, std::string_view text = {}) const;

 private:
  int descriptor_;
};

// How a child ended before its work had returned.
struct Death {
  // It used up what allow_processor_time() gave it.
  bool hung = false;
  // Such as "signal 11 (Segmentation fault)".
  std::string cause;
  // The end of what it wrote to standard error, if that was kept.
  std::string last_words;
};

class Child {
 public:
  enum class Voice : std::uint8_t { heard, kept, muted };
  struct Message {
    char tag = 0;
    std::string text;
  };

  // One that is not `heard` is left alone by Ctrl-C, and dumps no core. None outlives its parent.
  Child(const std::function<void(const ToParent&)>& work, Voice voice);
  // Kills it if it still runs.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Waits until one of them has news, a signal comes or the time is up.
  static void listen(std::span<Child* const> children, std::chrono::milliseconds at_most);

  bool ended() const { return pid_ == 0; }
  const std::optional<Death>& death() const { return death_; }
  // In the order sent.
  const std::vector<Message>& messages() const { return messages_; }
  // The last one with that tag.
  const std::string* find(char tag) const;

 private:
  void receive();
  void reap();

  pid_t pid_ = 0;
  int descriptor_ = -1;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> errors_;
  std::string unread_;
  std::vector<Message> messages_;
  std::optional<Death> death_;
};

// Kills the calling process once it has computed for this much longer. A busy machine or a debugger
// cannot use that up.
void allow_processor_time(std::chrono::milliseconds time);

}  // namespace weir::kernel
