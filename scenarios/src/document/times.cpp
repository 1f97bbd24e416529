#include "document/times.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/numbers.hpp"
#include "base/time.hpp"
#include "base/usage_error.hpp"
#include "document/error.hpp"

namespace weir::document {
namespace {

namespace chrono = std::chrono;

constexpr const char* duration_shape =
    R"(write milliseconds as a number, or a duration like "500ms", "30s", "5m", "1h" or "2d")";
constexpr const char* time_shape =
    R"(write milliseconds as a number, ISO 8601 like "2001-01-01T05:30:00Z", or a duration like "5m")";

// Takes text from the left. Text of another shape is refused with `shape` as the advice.
class Scanner {
 public:
  Scanner(std::string_view text, const char* shape) : rest_(text), shape_(shape) {}

  [[noreturn]] void refuse() const { throw ScenarioError(shape_); }
  std::string_view rest() const { return rest_; }

  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool skip_word(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(std::string_view any_of) {
    if (!skip(any_of)) refuse();
  }

  std::string_view take(std::size_t count) {
    if (rest_.size() < count) refuse();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string_view digits(std::size_t at_most = std::string_view::npos) {
    const std::string_view run =
        rest_.substr(0, std::min(at_most, rest_.find_first_not_of("0123456789")));
    if (run.empty()) refuse();
    rest_.remove_prefix(run.size());
    return run;
  }

  int number_of_width(std::size_t width) {
    const std::string_view run = digits(width);
    if (run.size() != width) refuse();
    int number = 0;
    for (const char digit : run) number = (number * 10) + (digit - '0');
    return number;
  }

 private:
  std::string_view rest_;
  const char* shape_;
};

// What the digits after a decimal point come to, as a part of `unit`.
Duration fraction_of(Duration unit, std::string_view digits) {
  // From the last digit to the first, each partial result is whole if the total is.
  Duration part{0};
  for (std::size_t i = digits.size(); i-- > 0;) {
    part += (digits[i] - '0') * unit;
    if (part.count() % 10 != 0) throw ScenarioError("it has a fraction of a millisecond");
    part /= 10;
  }
  return part;
}

std::optional<Duration> unit_named(std::string_view name) {
  if (name == "ms") return Duration(1);
  if (name == "s") return chrono::seconds(1);
  if (name == "m") return chrono::minutes(1);
  if (name == "h") return chrono::hours(1);
  if (name == "d") return chrono::days(1);
  return std::nullopt;
}

Duration scan_duration(Scanner text) {
  if (text.skip("-")) throw ScenarioError("it cannot be negative");
  const std::string_view whole = text.digits();
  const std::string_view decimals = text.skip(".") ? text.digits() : "";
  const std::optional<Duration> unit = unit_named(text.rest());
  if (!unit) text.refuse();

  const Duration fraction = fraction_of(*unit, decimals);
  std::int64_t count = 0;
  if (std::from_chars(whole.data(), whole.data() + whole.size(), count).ec != std::errc() ||
      count > (never - fraction.count()) / unit->count()) {
    throw ScenarioError("it is more than the largest int64 of milliseconds");
  }
  return count * *unit + fraction;
}

chrono::sys_days checked_date(int year, int month, int day) {
  const chrono::year_month_day date{chrono::year(year), chrono::month(static_cast<unsigned>(month)),
                                    chrono::day(static_cast<unsigned>(day))};
  if (!date.ok()) throw ScenarioError("there is no such date");
  return date;
}

// 2001-01-31, 2001/01/31 or 20010131.
chrono::sys_days scan_date(Scanner& text) {
  const int year = text.number_of_width(4);
  const bool separated = text.skip("-/");
  const int month = text.number_of_width(2);
  if (separated) text.expect("-/");
  return checked_date(year, month, text.number_of_width(2));
}

int scan_month(Scanner& text) {
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::size_t month = months.find(text.take(3));
  if (month == std::string_view::npos || month % 3 != 0) text.refuse();
  return static_cast<int>(month / 3) + 1;
}

chrono::sys_days on_weekday(chrono::sys_days date, std::string_view weekday) {
  constexpr std::string_view weekdays = "SunMonTueWedThuFriSat";
  if (!weekday.empty() &&
      weekday != weekdays.substr(std::size_t{3} * chrono::weekday(date).c_encoding(), 3))
    throw ScenarioError("that date is on another day of the week");
  return date;
}

// As in mail and HTTP, Wed, 31 Jan 2001; or in access logs, 31/Jan/2001.
chrono::sys_days scan_date_in_words(Scanner& text) {
  const std::string_view weekday = text.rest().find(", ") == 3 ? text.take(5).substr(0, 3) : "";
  const int day = std::stoi(std::string(text.digits(2)));
  text.expect(" /-");
  const int month = scan_month(text);
  text.expect(" /-");
  return on_weekday(checked_date(text.number_of_width(4), month, day), weekday);
}

Duration scan_time_of_day(Scanner& text) {
  const int hour = text.number_of_width(2);
  const bool separated = text.skip(":");
  const int minute = text.number_of_width(2);
  int second = 0;
  Duration fraction{0};
  if (separated ? text.skip(":") : text.rest().find_first_of("0123456789") == 0) {
    second = text.number_of_width(2);
    // As Kafka's clients do, this leaves out what is finer than a millisecond.
    if (text.skip(".,")) fraction = fraction_of(chrono::seconds(1), text.digits().substr(0, 3));
  }
  if (hour > 23 || minute > 59 || second > 59) throw ScenarioError("there is no such time of day");
  return chrono::hours(hour) + chrono::minutes(minute) + chrono::seconds(second) + fraction;
}

Duration scan_offset(Scanner& text) {
  if (text.rest().empty()) throw ScenarioError("it has no zone: add Z, or an offset like +02:00");
  text.skip(" ");
  if (text.skip("Zz")) return Duration(0);
  if ((text.skip_word("UTC") || text.skip_word("GMT")) && text.rest().empty()) return Duration(0);
  if (text.rest().find_first_of("+-") != 0)
    throw ScenarioError("its zone is not clear: write Z, UTC, or an offset like +02:00");
  const bool west = text.rest().starts_with('-');
  text.expect("+-");
  const int hours = text.number_of_width(2);
  const int minutes = text.skip(":") || !text.rest().empty() ? text.number_of_width(2) : 0;
  if (hours > 23 || minutes > 59) throw ScenarioError("there is no such offset");
  const Duration offset = chrono::hours(hours) + chrono::minutes(minutes);
  return west ? -offset : offset;
}

Duration scan_utc_time_of_day(Scanner text) {
  const Duration local = scan_time_of_day(text);
  const Duration offset = scan_offset(text);
  // Java and Go add the zone's name, of which the offset has said all that matters.
  const std::string_view name = text.rest();
  const bool named =
      (name.starts_with('[') && name.ends_with(']')) ||
      (name.size() > 3 && name.starts_with(' ') &&
       name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1) == std::string_view::npos);
  if (!name.empty() && !named) text.refuse();
  return local - offset;
}

// As `date` and Java's Date print it: Wed Jan 31 05:30:00 UTC 2001.
Duration scan_time_with_year_last(Scanner text) {
  const std::string_view weekday = text.take(4).substr(0, 3);
  const int month = scan_month(text);
  text.expect(" ");
  text.skip(" ");
  const int day = std::stoi(std::string(text.digits(2)));
  text.expect(" ");
  const Duration time = scan_utc_time_of_day({text.take(text.rest().rfind(' ')), time_shape});
  text.expect(" ");
  const chrono::sys_days date = checked_date(text.number_of_width(4), month, day);
  if (!text.rest().empty()) text.refuse();
  return on_weekday(date, weekday).time_since_epoch() + time;
}

Duration scan_time_with_date_first(Scanner text, bool starts_with_a_year) {
  const chrono::sys_days date = (starts_with_a_year ? scan_date : scan_date_in_words)(text);
  if (text.rest().empty())
    throw ScenarioError(
        R"(it has no time of day and no zone: write ISO 8601 like "2001-01-01T00:00:00Z")");
  text.expect("Tt :");
  return date.time_since_epoch() + scan_utc_time_of_day(text);
}

}  // namespace

Duration parse_duration(std::string_view text) { return scan_duration({text, duration_shape}); }

Timestamp parse_time(std::string_view text) {
  const Scanner scanner(text, time_shape);
  const std::size_t digits = text.find_first_not_of("0123456789");
  const char after_digits = digits < text.size() ? text[digits] : '\0';
  const bool starts_with_a_year =
      digits == 4 ? after_digits == '-' || after_digits == '/' : digits == 8 && after_digits == 'T';
  if (digits > 0 && digits <= 2 && std::ranges::count(text, after_digits) == 2 &&
      text.find_first_of("0123456789", digits) == digits + 1 &&
      std::string_view("/.-").find(after_digits) != std::string_view::npos)
    throw ScenarioError(
        R"(its day and month could be either way round: write it like "2001-01-31T05:30:00Z")");
  if (!starts_with_a_year && text.find(':') == std::string_view::npos)
    return scan_duration(scanner).count();

  const Duration time = digits == 0 && text.find(' ') == 3
                            ? scan_time_with_year_last(scanner)
                            : scan_time_with_date_first(scanner, starts_with_a_year);
  if (time.count() < 0) throw ScenarioError("it is before 1970, and times cannot be negative");
  return time.count();
}

Timestamp time_in(std::string_view flag, const std::string& text) {
  try {
    const std::optional<Timestamp> millis = parse_integer<Timestamp>(text);
    const Timestamp time = millis ? *millis : parse_time(text);
    if (time < 0) throw ScenarioError("a time cannot be negative");
    return time;
  } catch (const ScenarioError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
}

}  // namespace weir::document
