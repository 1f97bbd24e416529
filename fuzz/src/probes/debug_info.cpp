#include "probes/debug_info.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace weir::probes {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File file_in_memory() {
  File file(fdopen(memfd_create("weir-probes", MFD_CLOEXEC), "w+"));
  if (!file) throw std::system_error(errno, std::generic_category(), "memfd_create");
  return file;
}

// The compiler's own tool knows its debug format. An installed Weir may have left that behind.
std::string tool(const char* name) {
  const std::string at_build_time = std::string(WEIR_BINUTILS_PREFIX) + name;
  return access(at_build_time.c_str(), X_OK) == 0 ? at_build_time : name;
}

// Gives the command these addresses as its input.
void for_each_output_line(std::vector<std::string> command, const std::vector<Address>& addresses,
                          const std::function<void(std::string_view)>& take) {
  const File input = file_in_memory();
  const File output = file_in_memory();
  const File warnings = file_in_memory();
  for (const Address address : addresses) std::fprintf(input.get(), "%zx\n", address);
  std::fseek(input.get(), 0, SEEK_SET);

  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(warnings.get()), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "a program built with weir_instrument() needs binutils: " + command[0]);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }

  std::FILE* const answer = status == 0 ? output.get() : warnings.get();
  std::string text(static_cast<std::size_t>(lseek(fileno(answer), 0, SEEK_END)), '\0');
  std::fseek(answer, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), answer));
  if (status != 0) throw std::runtime_error(command[0] + " cannot read this program: " + text);
  for (std::size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos; at = end + 1)
    take({text.data() + at, end - at});
}

// Zero if the text starts with none.
std::size_t leading_number(std::string_view text, int base) {
  std::size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

std::vector<InlineStack> DebugInfo::lines_at(const std::vector<Address>& addresses) {
  std::vector<InlineStack> stacks;
  const auto take = [&](std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) {
      stacks.emplace_back();
    } else if (!text.starts_with("??") && colon > 0 && !stacks.empty()) {
      stacks.back().push_back(
          {file_index(text.substr(0, colon)), leading_number(text.substr(colon + 1), 10)});
    }
  };
  // For each local function, addr2line would search all of the symbols, so it gets none.
  const File copy = file_in_memory();
  const std::string copy_path =
      "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fileno(copy.get()));
  for_each_output_line({tool("objcopy"), "--only-keep-debug", "--strip-all",
                        "--keep-section=.debug_*", program_, copy_path},
                       {}, [](std::string_view) {});
  for_each_output_line({tool("addr2line"), "-a", "-i", "-e", copy_path}, addresses, take);
  stacks.resize(addresses.size());
  return stacks;
}

std::vector<Function> DebugInfo::functions() const {
  std::vector<Function> functions;
  // A symbol with a size is listed as "ADDRESS SIZE TYPE NAME".
  constexpr std::size_t size_at = 17;
  constexpr std::size_t name_at = 36;
  const auto take = [&](std::string_view text) {
    if (text.size() <= name_at || text[name_at - 1] != ' ') return;
    const Address begin = leading_number(text, 16);
    const Address end = begin + leading_number(text.substr(size_at), 16);
    if (std::string_view("tTW").find(text[name_at - 2]) != std::string_view::npos)
      functions.push_back({{begin, end}, std::string(text.substr(name_at))});
  };
  for_each_output_line({tool("nm"), "--defined-only", "--print-size", "--no-sort", program_}, {},
                       take);
  std::ranges::stable_sort(functions, {},
                           [](const Function& function) { return function.code.begin; });
  return functions;
}

std::vector<Address> DebugInfo::line_starts() const {
  std::vector<Address> starts;
  for_each_output_line({tool("readelf"), "-W", "--debug-dump=decodedline", program_}, {},
                       [&](std::string_view text) {
                         if (const std::size_t at = text.rfind(" 0x"); at != std::string_view::npos)
                           starts.push_back(leading_number(text.substr(at + 3), 16));
                       });
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

std::size_t DebugInfo::file_index(std::string_view path) {
  if (const auto known = file_indexes_.find(path); known != file_indexes_.end())
    return known->second;
  // Units may spell one file's path in different ways.
  const std::string normal = std::filesystem::path(path).lexically_normal();
  const auto index = static_cast<std::size_t>(std::ranges::find(files_, normal) - files_.begin());
  if (index == files_.size()) files_.push_back(normal);
  file_indexes_.emplace(path, index);
  return index;
}

}  // namespace weir::probes
