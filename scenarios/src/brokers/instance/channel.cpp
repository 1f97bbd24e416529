#include "brokers/instance/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/binary.hpp"

namespace weir::brokers {
namespace {

// Both ends are the same program, so plain values can go as they lie in memory.
struct Packer {
  void raw(const void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  }
  Bytes bytes;
};

struct Unpacker {
  void raw(void* to, std::size_t size) { std::memcpy(to, reader.take(size).data(), size); }
  BinaryReader reader;
};

template <class Way, class T>
void carry(Way& way, T& value);

template <std::size_t index = 0, class Way>
void carry_alternative(Way& way, Notice& notice, std::size_t wanted) {
  if constexpr (index < std::variant_size_v<Notice>) {
    if (index != wanted) return carry_alternative<index + 1>(way, notice, wanted);
    carry(way, notice.index() == index ? std::get<index>(notice) : notice.emplace<index>());
  }
}

// Packs or unpacks, so the two cannot come to differ.
template <class Way, class T>
void carry(Way& way, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    way.raw(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (carry(way, field), ...); }, value.fields());
  } else if constexpr (std::is_same_v<T, Notice>) {
    std::size_t index = value.index();
    carry(way, index);
    carry_alternative(way, value, index);
  } else if constexpr (requires { value.second; }) {
    carry(way, value.first);
    carry(way, value.second);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    carry(way, present);
    if (present) carry(way, value ? *value : value.emplace());
  } else {
    std::size_t size = value.size();
    carry(way, size);
    value.resize(size);
    for (auto& item : value) carry(way, item);
  }
}

}  // namespace

Channel::~Channel() { close(socket_); }

template <class Message>
void Channel::send(Message message) {
  Packer packer;
  carry(packer, message);
  Bytes frame;
  put_int<std::uint64_t>(frame, packer.bytes.size());
  frame += packer.bytes;

  const std::scoped_lock lock(sending_);
  for (BytesView rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

template <class Message>
std::optional<Message> Channel::receive(Duration at_most) {
  do {
    if (const std::optional<std::string> frame = take_frame()) {
      Unpacker unpacker{BinaryReader(*frame)};
      Message message;
      carry(unpacker, message);
      return message;
    }
  } while (read_more(at_most));
  return std::nullopt;
}

template void Channel::send(Launch);
template void Channel::send(Orders);
template void Channel::send(Notice);
template std::optional<Launch> Channel::receive(Duration);
template std::optional<Orders> Channel::receive(Duration);
template std::optional<Notice> Channel::receive(Duration);

std::optional<std::string> Channel::take_frame() {
  if (unread_.size() < sizeof(std::uint64_t)) return std::nullopt;
  BinaryReader reader(unread_);
  const auto size = reader.get<std::uint64_t>();
  if (reader.rest().size() < size) return std::nullopt;
  std::string frame(reader.take(size));
  unread_.erase(0, sizeof size + size);
  return frame;
}

bool Channel::read_more(Duration at_most) {
  pollfd watched{.fd = socket_, .events = POLLIN};
  if (closed_ || poll(&watched, 1, static_cast<int>(at_most.count())) <= 0) return false;
  std::array<char, 1 << 14> buffer{};
  const ssize_t count = read(socket_, buffer.data(), buffer.size());
  closed_ = count == 0 || (count < 0 && errno != EINTR);
  if (count > 0) unread_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace weir::brokers
