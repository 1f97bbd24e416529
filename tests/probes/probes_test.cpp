#include "search/probes.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "subjects.hpp"

namespace weir::subjects {

void act(int /*what*/) {}

namespace {

using namespace std::chrono_literals;
using searching::Site;
using testing::AnyOf;
using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

// Its containers may be the instrumented copies.
class Heard final : public searching::ProbeListener {
 public:
  void entered(Site block) override { blocks.push_back(block); }
  void compared(Site site, std::int64_t left, std::int64_t right, bool is_constant) override {
    add(site, std::to_string(left), std::to_string(right));
    if (is_constant) constants.push_back(right);
  }
  void compared(Site site, double left, double right) override {
    add(site, std::to_string(left), std::to_string(right));
  }
  void compared(Site site, std::string_view left, std::string_view right) override {
    add(site, std::string(left), std::string(right));
  }

  std::vector<Site> blocks;
  std::vector<Site> sites;
  std::vector<std::int64_t> constants;
  // Each with its lesser text first, since a compiler may swap the sides.
  std::vector<std::string> pairs;

 private:
  void add(Site site, const std::string& left, const std::string& right) {
    sites.push_back(site);
    pairs.push_back(std::min(left, right) + " " + std::max(left, right));
  }
};

Heard hear(const std::function<void()>& work) {
  Heard heard;
  weir_probes()->begin_search();
  weir_probes()->listen(&heard);
  work();
  weir_probes()->listen(nullptr);
  return heard;
}

TEST(Probes, TellBranchesApart) {
  const Heard missed = hear([] { on_amount(1); });
  EXPECT_THAT(missed.blocks, Not(IsEmpty()));
  EXPECT_EQ(hear([] { on_amount(2); }).blocks, missed.blocks);
  EXPECT_NE(hear([] { on_amount(987'654); }).blocks, missed.blocks);
}

TEST(Probes, GiveAConstantAsTheRightSide) {
  const Heard heard = hear([] { on_amount(-12); });
  EXPECT_THAT(heard.pairs, testing::ElementsAre("-12 987654"));
  EXPECT_THAT(heard.constants, testing::ElementsAre(987'654));
}

TEST(Probes, ExtendTheSignOfNarrowIntegers) {
  const Heard heard = hear([] { on_narrow(-3, 4); });
  EXPECT_THAT(heard.pairs, testing::ElementsAre("-3 4"));
  EXPECT_THAT(heard.constants, IsEmpty());
}

TEST(Probes, GiveEachCaseOfASwitchASiteOfItsOwn) {
  const Heard heard = hear([] { on_code(-1); });
  EXPECT_THAT(heard.pairs, testing::UnorderedElementsAre("-1 -404", "-1 77", "-1 5000"));
  EXPECT_EQ(std::set(heard.sites.begin(), heard.sites.end()).size(), 3U);
}

#ifndef __clang__
TEST(Probes, HearFloatingPoint) {
  EXPECT_THAT(hear([] { on_rate(0.5); }).pairs, Contains("0.500000 0.750000"));
}
#endif

TEST(Probes, HearStringsOfDifferentSizes) {
  EXPECT_THAT(hear([] { on_tier("basic"); }).pairs, Contains("VIP basic"));
  EXPECT_THAT(hear([] { on_other_tier("basic"); }).pairs, Contains("VIP basic"));
  EXPECT_THAT(hear([] { on_names("ada", "grace"); }).pairs, Contains("ada grace"));
  EXPECT_THAT(hear([] { on_view("basic"); }).pairs, Contains("GOLD basic"));
  EXPECT_THAT(hear([] { on_c_string("basic"); }).pairs, Contains("EU basic"));
}

TEST(Probes, HearWhatALibraryComparesForTheUser) {
  const std::set<std::string> blocked{"eve"};
  const std::vector<int> list(7);
  EXPECT_THAT(hear([] { on_prefix("prod/a"); }).pairs, Contains("prod test"));
  EXPECT_THAT(hear([] { on_optional(5); }).pairs, Contains("4242 5"));
  EXPECT_THAT(hear([] { on_duration(5ms); }).pairs, Contains("5 90000"));
  EXPECT_THAT(hear([] { on_duration(5ms); }).pairs, Contains(AnyOf("5 7200000", "5 7200001")));
  EXPECT_THAT(hear([] { on_tuple(31, 2); }).pairs, IsSupersetOf({"31 31", "2 415"}));
  EXPECT_THAT(hear([] { on_minimum(8); }).pairs, Contains(AnyOf("7000 8", "7001 8")));
  EXPECT_THAT(hear([&] { on_member(blocked, "ada"); }).pairs, Contains("ada eve"));
  EXPECT_THAT(hear([] { on_json(R"({"type": "sale"})"); }).pairs, Contains("refund sale"));
  // An optimizer compares the sizes in bytes.
  EXPECT_THAT(hear([&] { on_list(list); }).pairs, Contains(AnyOf("300 7", "1200 28")));
}

TEST(Probes, GiveALibrarysComparisonASiteForEachCaller) {
  const Heard one = hear([] { on_tier("basic"); });
  for (const Site site : hear([] { on_other_tier("basic"); }).sites)
    EXPECT_THAT(one.sites, Not(Contains(site)));
}

TEST(Probes, HearNothingOfAnEmptyOptionalsValue) {
  std::optional<int> emptied = 1'234;
  emptied.reset();
  EXPECT_THAT(hear([&] { on_optional(emptied); }).pairs, Not(Contains("1234 4242")));
}

TEST(Probes, HearNothingOfAParser) {
  const Heard simple = hear([] { parse_json("[1]"); });
  const Heard rich =
      hear([] { parse_json(R"([{"a": [1.5, null, "\u00e9"], "b": {"c": true}}])"); });
  EXPECT_EQ(rich.blocks, simple.blocks);
  EXPECT_EQ(rich.pairs, simple.pairs);
}

TEST(Probes, HearNoAddress) {
  const std::array<int, 2> on_stack{};
  EXPECT_THAT(hear([&] { on_address(on_stack.data(), &on_stack[1]); }).pairs, IsEmpty());
}

TEST(Probes, HearOnlyTheListeningThread) {
  EXPECT_THAT(hear([] { std::thread(on_amount, 1).join(); }).blocks, IsEmpty());
}

TEST(Probes, DoNotHearTheListener) {
  struct Busy final : searching::ProbeListener {
    void entered(Site /*block*/) override { on_amount(++calls); }
    void compared(Site, std::int64_t, std::int64_t, bool) override {}
    void compared(Site, double, double) override {}
    void compared(Site, std::string_view, std::string_view) override {}
    std::int64_t calls = 0;
  } busy;
  const std::size_t blocks = hear([] { on_amount(1); }).blocks.size();
  weir_probes()->listen(&busy);
  on_amount(1);
  weir_probes()->listen(nullptr);
  EXPECT_EQ(busy.calls, static_cast<std::int64_t>(blocks));
}

std::string transcript() {
  const Heard heard = hear([] {
    on_json(R"({"type": "sale"})");
    make_handlers().front()(2);
  });
  return testing::PrintToString(heard.blocks) + testing::PrintToString(heard.sites) +
         testing::PrintToString(heard.pairs);
}

TEST(Probes, SayTheSameInAProcessThatIsLoadedElsewhere) {
  // This style runs the program anew, and the new process keeps the variable that it inherits.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("FIRST_TRANSCRIPT", transcript().c_str(), 0);
  const char* first = std::getenv("FIRST_TRANSCRIPT");
  EXPECT_EXIT(_exit(transcript() == first ? 0 : 1), testing::ExitedWithCode(0), "");
}

// Without the folders.
std::vector<std::string> never_reached() {
  std::vector<std::string> places = weir_probes()->lines_never_reached();
  for (std::string& place : places) place = std::filesystem::path(place).filename();
  return places;
}

std::vector<std::string> marked_never() {
  std::ifstream source(SUBJECTS_FILE);
  std::vector<std::string> places;
  int first = 0;
  std::string line;
  for (int number = 1; std::getline(source, line); ++number) {
    if (line.ends_with("// never")) {
      if (first == 0) first = number;
    } else if (first != 0) {
      places.push_back("subjects.cpp:" + std::to_string(first));
      if (number - 1 > first) places.back() += "-" + std::to_string(number - 1);
      first = 0;
    }
  }
  return places;
}

void run_in_child(int amount) {
  const pid_t child = fork();
  if (child == 0) {
    const auto handlers = make_handlers();
    handlers[0](amount);
    handlers[1](amount);
    check_total(amount);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  ASSERT_EQ(status, 0);
}

TEST(LinesNeverReached, AreThoseThatNoChildRan) {
  weir_probes()->begin_search();
  for (int amount = 1; amount <= 9; ++amount) run_in_child(amount);
  ASSERT_EQ(marked_never().size(), 6U);
  EXPECT_EQ(never_reached(), marked_never());
}

TEST(LinesNeverReached, StartAfreshWithEachSearch) {
  weir_probes()->begin_search();
  unrelated(1);
  EXPECT_EQ(never_reached().size(), 1U);
  unrelated(6);
  EXPECT_THAT(never_reached(), IsEmpty());

  weir_probes()->begin_search();
  EXPECT_THAT(never_reached(), IsEmpty());
  unrelated(1);
  EXPECT_EQ(never_reached().size(), 1U);
}

}  // namespace
}  // namespace weir::subjects
