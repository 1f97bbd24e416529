#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "brokers/instance/messages.hpp"

namespace weir::brokers {

// One end of a socket between two processes of the same program. Any thread may send, and one may
// receive. What is sent to a process that has ended is lost.
class Channel {
 public:
  // Takes the descriptor over.
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // A Message is a Launch, Orders or a Notice.
  template <class Message>
  void send(Message message);
  // Nothing if the time is up, a signal has come, or the channel is closed().
  template <class Message>
  std::optional<Message> receive(Duration at_most);
  // The other end has gone, and all that it sent was received.
  bool closed() const { return closed_; }

 private:
  std::optional<std::string> take_frame();
  bool read_more(Duration at_most);

  int socket_;
  std::mutex sending_;
  std::string unread_;
  bool closed_ = false;
};

}  // namespace weir::brokers
