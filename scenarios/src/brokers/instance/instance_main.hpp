#pragma once

namespace weir::brokers {

// The hidden command that `replay --brokers` starts for each instance.
constexpr const char* replay_instance_command = "replay-instance";

// The life of an instance's process, whose standard input is a socket to the replay that started
// it. Returns only by throwing, if there is no such socket.
[[noreturn]] void live_as_instance();

}  // namespace weir::brokers
