#include "probes/program.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "probes/file_coverage.hpp"
#include "probes/libraries.hpp"

namespace weir::probes {
namespace {

constexpr const char* stripped_message =
    "code from weir_instrument() needs its symbols and line tables: do not strip this program";

// Only the pages of instrumented code are ever touched.
MarkTable shared_mark_table(const MachineCode& code) {
  const Address end = code.text().end + 1;
  void* memory = mmap(nullptr, (end / MarkTable::bytes_per_entry) + 1, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {.load_address = code.load_address(), .end = end, .entries = static_cast<Marks*>(memory)};
}

// The coverage of the user's files, each of which is read when its first line comes up.
class UsersCoverage {
 public:
  explicit UsersCoverage(const std::vector<std::string>& files)
      : files_(files), is_users_(which_are_users(files)) {}

  // Calls `take(coverage, line, copy)` for each of the user's lines.
  template <class Take>
  void for_each_line(const InlineStack& stack, Take take) {
    FileCoverage::Copy copy = FileCoverage::not_inlined;
    for (std::size_t depth = stack.size(); depth > 0; --depth) {
      const auto [file, line] = stack[depth - 1];
      if (is_users_[file]) take(coverage_of(files_[file]), line, copy);
      copy = (copy * 0x9e3779b97f4a7c15) + (file << 32) + line;
    }
  }

  std::vector<std::string> never_reached() const {
    std::vector<std::string> places;
    for (const auto& [path, coverage] : coverage_) {
      for (const auto [first, last] : coverage.never_reached()) {
        places.push_back(path + ":" + std::to_string(first));
        if (last != first) places.back().append("-").append(std::to_string(last));
      }
    }
    return places;
  }

 private:
  // A file that is gone reads as empty, so none of its lines is named.
  FileCoverage& coverage_of(const std::string& path) {
    if (const auto known = coverage_.find(path); known != coverage_.end()) return known->second;
    std::ostringstream source;
    source << std::ifstream(path).rdbuf();
    return coverage_.try_emplace(path, source.view()).first->second;
  }

  const std::vector<std::string>& files_;
  std::vector<bool> is_users_;
  std::map<std::string, FileCoverage> coverage_;
};

}  // namespace

Program::Program() : debug_info_(code_.file()), marks_(shared_mark_table(code_)) {
  const std::vector<Call> calls = code_.calls();
  std::vector<Address> comparing = find_blocks(calls);
  if (blocks_.empty()) return;
  mark_users_calls(calls, std::move(comparing));
  use_marks(marks_);
}

void Program::forget_hits() {
  for (const Block& block : blocks_) marks_at(block.probe) &= static_cast<Marks>(~mark::hit);
}

std::vector<std::string> Program::lines_never_reached() {
  if (blocks_.empty()) return {};
  const Evidence evidence = gather_evidence();
  const std::vector<InlineStack> run = debug_info_.lines_at(evidence.may_have_run);
  const std::vector<InlineStack> missed = debug_info_.lines_at(evidence.missed);
  UsersCoverage coverage(debug_info_.files());
  for (const InlineStack& stack : run)
    coverage.for_each_line(stack, std::mem_fn(&FileCoverage::may_have_run));
  for (const InlineStack& stack : missed)
    coverage.for_each_line(stack, std::mem_fn(&FileCoverage::missed));
  for (const Block& block : blocks_) {
    coverage.for_each_line(block.lines, [&](FileCoverage& file, std::size_t line, auto copy) {
      if (!was_hit(block)) return file.missed(line, copy);
      // The line itself may not have run, since g++ leaves some probes on the line before them.
      file.entered_function_at(line);
    });
  }
  return coverage.never_reached();
}

std::vector<Address> Program::find_blocks(const std::vector<Call>& calls) {
  std::vector<Address> probes;
  for (const Call& call : calls) {
    if (call.target == block_hook(code_)) probes.push_back(call.returns_to);
  }
  if (probes.empty()) return {};

  std::vector<Address> comparing;
  auto probe = probes.begin();
  for (const auto& [code, name] : debug_info_.functions()) {
    probe = std::upper_bound(probe, probes.end(), code.begin);
    if (probe == probes.end() || *probe > code.end) continue;
    for (Address at = code.begin + Call::size; at <= code.end; ++at)
      marks_at(at) = mark::instrumented;
    const bool compares = is_comparing_function(name);
    if (compares) comparing.push_back(code.begin);
    for (bool is_first = true; probe != probes.end() && *probe <= code.end;
         ++probe, is_first = false) {
      const Address begin = is_first ? code.begin : *probe - Call::size;
      if (!is_first) blocks_.back().code.end = begin;
      blocks_.push_back({.probe = *probe, .code = {begin, code.end}, .begins_function = is_first});
      if (compares) marks_at(*probe) |= mark::comparing;
    }
  }
  if (blocks_.empty()) throw std::runtime_error(stripped_message);
  return comparing;
}

void Program::mark_users_calls(const std::vector<Call>& calls, std::vector<Address> comparing) {
  std::vector<Address> targets = std::move(comparing);
  std::ranges::copy(comparison_hooks(code_), std::back_inserter(targets));
  std::ranges::sort(targets);
  // The last byte of each call, with the blocks' probes first.
  std::vector<Address> asked;
  asked.reserve(blocks_.size());
  for (const Block& block : blocks_) asked.push_back(block.probe - 1);
  for (const Call& call : calls) {
    if (std::ranges::binary_search(targets, call.target) && marks_at(call.returns_to) != 0)
      asked.push_back(call.returns_to - 1);
  }

  std::vector<InlineStack> stacks = debug_info_.lines_at(asked);
  const auto has_line = [](const InlineStack& lines) {
    return !lines.empty() && lines[0].line > 0;
  };
  if (std::ranges::none_of(stacks, has_line)) throw std::runtime_error(stripped_message);
  const std::vector<bool> is_users = which_are_users(debug_info_.files());
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (std::ranges::any_of(stacks[i], [&](SourceLine line) { return is_users[line.file]; }))
      marks_at(asked[i] + 1) |= mark::user;
    if (i < blocks_.size()) blocks_[i].lines = std::move(stacks[i]);
  }
}

Program::Evidence Program::gather_evidence() {
  if (!line_starts_) line_starts_ = debug_info_.line_starts();
  Evidence evidence;
  for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
    const auto next = block + 1;
    const bool has_next = next != blocks_.end() && !next->begins_function;
    for (auto start = std::ranges::lower_bound(*line_starts_, block->code.begin);
         start != line_starts_->end() && *start < block->code.end; ++start) {
      // A block may have some instructions before its probe.
      const bool opens_next = has_next && code_.only_moves({*start, block->code.end});
      if (was_hit(opens_next ? *next : *block)) {
        evidence.may_have_run.push_back(*start);
      } else if (*start >= block->probe &&
                 (block->begins_function || code_.only_moves({block->probe, *start}))) {
        // Further on there may be code without a probe, to which another block has jumped.
        evidence.missed.push_back(*start);
      }
    }
  }
  return evidence;
}

Marks& Program::marks_at(Address returns_to) const {
  return marks_.entries[returns_to / MarkTable::bytes_per_entry];
}

bool Program::was_hit(const Block& block) const { return (marks_at(block.probe) & mark::hit) != 0; }

}  // namespace weir::probes
