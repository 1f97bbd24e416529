#include "brokers/instance/messages.hpp"

#include <cstring>
#include <type_traits>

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

template <class Archive, class T>
void transfer(Archive& archive, T& value);

template <std::size_t index = 0, class Archive>
void transfer_alternative(Archive& archive, InstanceEvent& event, std::size_t wanted) {
  if constexpr (index < std::variant_size_v<InstanceEvent>) {
    if (index != wanted) return transfer_alternative<index + 1>(archive, event, wanted);
    transfer(archive, event.index() == index ? std::get<index>(event) : event.emplace<index>());
  }
}

// One function packs and unpacks, so that the two cannot come to differ.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    archive.raw(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (transfer(archive, field), ...); }, value.fields());
  } else if constexpr (std::is_same_v<T, InstanceEvent>) {
    std::size_t index = value.index();
    transfer(archive, index);
    transfer_alternative(archive, value, index);
  } else if constexpr (std::is_same_v<T, Record>) {
    transfer(archive, value.key);
    transfer(archive, value.value);
    transfer(archive, value.timestamp);
    transfer(archive, value.headers);
  } else if constexpr (std::is_same_v<T, cluster::PlacedRecord> || std::is_same_v<T, Header> ||
                       std::is_same_v<T, TopicPartition> || requires { value.second; }) {
    auto& [first, second] = value;
    transfer(archive, first);
    transfer(archive, second);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(archive, present);
    if (present) transfer(archive, value ? *value : value.emplace());
  } else {
    std::size_t size = value.size();
    transfer(archive, size);
    value.resize(size);
    for (auto& item : value) transfer(archive, item);
  }
}

}  // namespace

template <class Message>
void send_message(const kernel::Channel& channel, Message message) {
  Packer packer;
  transfer(packer, message);
  channel.send('m', packer.bytes);
}

template <class Message>
std::optional<Message> receive_message(kernel::Channel& channel, Duration at_most) {
  const std::optional<kernel::Channel::Message> packed = channel.receive(at_most);
  if (!packed) return std::nullopt;
  Unpacker unpacker{BinaryReader(packed->text)};
  Message message;
  transfer(unpacker, message);
  return message;
}

template void send_message(const kernel::Channel&, Launch);
template void send_message(const kernel::Channel&, InstanceCommand);
template void send_message(const kernel::Channel&, InstanceEvent);
template std::optional<Launch> receive_message(kernel::Channel&, Duration);
template std::optional<InstanceCommand> receive_message(kernel::Channel&, Duration);
template std::optional<InstanceEvent> receive_message(kernel::Channel&, Duration);

}  // namespace weir::brokers
