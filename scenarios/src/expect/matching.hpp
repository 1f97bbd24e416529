// Pairs expected records with actual ones. An expected record may leave fields open and so fit
// several, which means that taking the first fit can starve a later one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace weir::expect {

// A record's fields, as numbers that are equal exactly when the fields are. The key and the window
// come first.
using FieldIds = std::array<std::uint32_t, 6>;
// In an expected row: a field that fits anything.
constexpr std::uint32_t any_field = 0;

bool fits(const FieldIds& expected, const FieldIds& actual);

// The indexes that are left over when as many rows as possible are paired.
struct Unpaired {
  std::vector<std::size_t> expected;
  std::vector<std::size_t> actual;
};
Unpaired pair_in_any_order(std::span<const FieldIds> expected, std::span<const FieldIds> actual);

struct OrderViolation {
  // The first expected row that is not the next of its key, and a row that came before it.
  std::size_t expected = 0;
  std::optional<std::size_t> actual;
  // Rows that leave the key open allow too many pairings to try them all.
  bool undecided = false;
};
// Looks for a pairing that keeps each key's order, among rows that pair up in some order.
std::optional<OrderViolation> pair_in_key_order(std::span<const FieldIds> expected,
                                                std::span<const FieldIds> actual);

}  // namespace weir::expect
