#pragma once

namespace weir::cli {

// The life of an instance's process, whose standard input is a socket to the replay that started
// it. Returns only by throwing, if there is no such socket.
[[noreturn]] void live_as_instance();

}  // namespace weir::cli
