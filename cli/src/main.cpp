#include <cstdio>

#include "commands.hpp"

int main(int argc, char** argv) {
  try {
    const int status = weir::cli::run_command_line(argc, argv);
    if (std::fflush(stdout) != 0) throw weir::Error("standard output cannot be written");
    return status;
  } catch (...) {
    return weir::cli::report_current_error();
  }
}
