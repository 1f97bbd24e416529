// A user's code, which weir_instrument() compiles.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir::subjects {

// Not instrumented, and unknown to the optimizer.
void act(int what);

void on_amount(std::int64_t cents);
void on_narrow(std::int16_t left, std::int16_t right);
void on_code(int code);
void on_rate(double rate);
void on_address(const void* left, const void* right);
void on_tier(const std::string& tier);
void on_other_tier(const std::string& tier);
void on_names(const std::string& left, const std::string& right);
void on_view(std::string_view tier);
void on_prefix(const std::string& path);
void on_c_string(const char* tier);
void on_optional(const std::optional<int>& count);
void on_duration(std::chrono::milliseconds wait);
void on_tuple(int major, int minor);
void on_minimum(std::int64_t cents);
void on_list(const std::vector<int>& list);
void on_member(const std::set<std::string>& blocked, const std::string& name);
void on_json(const std::string& text);
void parse_json(const std::string& text);

// Lines in these are marked `// never` if no amount of 1 to 9 reaches them.
std::vector<std::function<void(int)>> make_handlers();
void check_total(int total);
void unrelated(int amount);

}  // namespace weir::subjects
