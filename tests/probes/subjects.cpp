#include "subjects.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <tuple>

namespace weir::subjects {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

static_assert("VIP"sv == "VIP"sv && "VIP"sv != "VIPs" && "VIP" == "VIP"sv);

void on_amount(std::int64_t cents) {
  if (cents == 987'654) act(1);
}

void on_narrow(std::int16_t left, std::int16_t right) {
  if (left == right) act(1);
}

void on_code(int code) {
  switch (code) {
    case -404:
      return act(1);
    case 77:
      return act(2);
    case 5'000:
      return act(3);
    default:
      return act(4);
  }
}

void on_rate(double rate) {
  if (rate > 0.75) act(1);
}

void on_address(const void* left, const void* right) {
  if (reinterpret_cast<std::uintptr_t>(left) == reinterpret_cast<std::uintptr_t>(right)) act(1);
}

void on_tier(const std::string& tier) {
  if (tier == "VIP") act(1);
}

void on_other_tier(const std::string& tier) {
  if ("VIP" != tier) act(1);
}

void on_names(const std::string& left, const std::string& right) {
  if (left == right) act(1);
}

void on_view(std::string_view tier) {
  if (tier == "GOLD") act(1);
}

void on_prefix(const std::string& path) {
  if (path.starts_with("test")) act(1);
}

void on_c_string(const char* tier) {
  if (std::strcmp(tier, "EU") == 0) act(1);
}

void on_optional(const std::optional<int>& count) {
  if (count == 4'242) act(1);
}

void on_duration(std::chrono::milliseconds wait) {
  if (wait == 90s) act(1);
  if (wait > 2h) act(2);
}

void on_tuple(int major, int minor) {
  if (std::tuple(major, minor) == std::tuple(31, 415)) act(1);
}

void on_minimum(std::int64_t cents) { act(static_cast<int>(std::min<std::int64_t>(cents, 7'000))); }

void on_list(const std::vector<int>& list) {
  if (list.size() > 300) act(1);
}

void on_member(const std::set<std::string>& blocked, const std::string& name) {
  if (blocked.contains(name)) act(1);
}

void on_json(const std::string& text) {
  if (nlohmann::json::parse(text).at("type") == "refund") act(1);
}

void parse_json(const std::string& text) {
  act(static_cast<int>(nlohmann::json::parse(text).size()));
}

int fee_for(bool is_free) {
  if (is_free) {
    return 0;
  }
  return 5;
}

std::vector<std::function<void(int)>> make_handlers() {
  std::vector<std::function<void(int)>> handlers;
  handlers.reserve(8);
  const std::string label = R"(a { in "text" )";
  handlers.emplace_back([label](int amount) {
    // An optimizer moves this into the branch that uses it.
    const int doubled = amount * 2;
    if (amount > 1'000) {
      act(doubled);                       // never
      for (int i = 0; i < amount; ++i) {  // never
        act(i);                           // never
      }  // never
      throw std::runtime_error(label + " is big");  // never
    }
    if (amount % 2 == 0) {
      act('{');
    } else {
      std::vector<std::string> labels;
      labels.reserve(2);
      labels.push_back(label);
    }
    if (label == "gold") {
      act(8);  // never
    } else if (label == "silver" && amount > 2) {
      act(9);  // never
    } else if (label != "bronze") {
      act(fee_for(amount > 5));
    }
  });
  handlers.emplace_back([](int amount) {
    const std::map<int, std::string> names{{1, "one"},  //
                                           {2, "two"}};
    switch (amount) {
      case 1:
        act(static_cast<int>(names.at(amount).size()));
        break;
      case 500:   // never
        act(11);  // never
        break;    // never
      default:
        act(12);
    }
    try {
      if (amount == 3) throw std::runtime_error("three");
    } catch (const std::runtime_error&) {
      act(13);
    }
    if (amount == 600) act(14);
    if (amount == 700)  //
      act(15);          // never
    else
      act(16);
  });
  // No test calls the last one.
  handlers.emplace_back([](int amount) {
    act(amount);  // never
    act(17);      // never
  });
  return handlers;
}

void check_total(int total) {
  EXPECT_GT(total, 0)  //
      << "the total is " << std::to_string(total);
  ASSERT_LT(total,  //
            100);
  if (total == 50) {
    ADD_FAILURE() << "half way";
  }
}

void unrelated(int amount) {
  if (amount > 5) {
    act(18);
  }
}

}  // namespace weir::subjects
