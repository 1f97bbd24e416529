#pragma once

namespace weir::brokers {

// The hidden command that `replay --brokers` starts for each instance.
constexpr const char* replay_instance_command = "replay-instance";

// The main function of an instance's process, whose standard input is a socket to the replay that
// started it. It returns only by throwing, if there is no such socket.
[[noreturn]] void run_replay_instance();

}  // namespace weir::brokers
