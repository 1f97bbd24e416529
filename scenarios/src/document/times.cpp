#include "document/times.hpp"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "base/numbers.hpp"
#include "base/time.hpp"
#include "base/usage_error.hpp"
#include "document/error.hpp"

namespace weir::document {
namespace {

constexpr std::size_t npos = std::string_view::npos;

constexpr const char* duration_shape =
    R"(write milliseconds as a number, or a duration like "500ms", "30s", "5m", "1h" or "2d")";
constexpr const char* time_shape =
    R"(write milliseconds as a number, ISO 8601 like "2001-01-01T05:30:00Z", or a duration like "5m")";

constexpr std::array date_formats{"%Y-%m-%d", "%Y/%m/%d", "%E4Y%m%d", "%d %b %Y",
                                  "%d/%b/%Y", "%d-%b-%Y", "%b %d %Y"};
constexpr std::array clock_formats{"%H:%M:%S", "%H:%M", "%H%M%S", "%H%M"};

// Removes the first `count` characters from `text`, or all of them, and returns them.
std::string take_front(std::string_view& text, std::size_t count) {
  std::string taken(text.substr(0, count));
  text.remove_prefix(taken.size());
  return taken;
}

// `shape` is the advice for text that is no duration.
Duration read_duration(std::string_view text, const char* shape) {
  if (text.starts_with('-')) throw ScenarioError("it cannot be negative");
  // Abseil has no days, and would also take "inf", "1h30m", ".5s" and nanoseconds.
  constexpr auto units = std::to_array<std::string_view>({"ms", "s", "m", "h", "d"});
  const std::string number = take_front(text, text.find_first_not_of("0123456789."));
  if (number.empty() || number.front() == '.' || number.back() == '.' ||
      std::ranges::count(number, '.') > 1 || std::ranges::count(units, text) == 0)
    throw ScenarioError(shape);

  absl::Duration length;
  const bool fits = absl::ParseDuration(number + std::string(text == "d" ? "h" : text), &length);
  if (text == "d") length *= 24;
  if (!fits || length > absl::Milliseconds(never))
    throw ScenarioError("it is more than the largest int64 of milliseconds");
  if (length % absl::Milliseconds(1) != absl::ZeroDuration())
    throw ScenarioError("it has a fraction of a millisecond");
  return Duration(absl::ToInt64Milliseconds(length));
}

// A date, perhaps after its day of the week.
Timestamp read_date(std::string_view text) {
  const std::string weekday =
      absl::ascii_isalpha(text.front()) ? take_front(text, 4).substr(0, 3) : "";
  absl::Time date;
  const auto fits = [&](const char* format) {
    return absl::ParseTime(format, std::string(text), &date, nullptr);
  };
  if (std::ranges::none_of(date_formats, fits)) throw ScenarioError("there is no such date");

  constexpr std::array weekdays{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  const absl::Weekday actual = absl::GetWeekday(absl::ToCivilDay(date, absl::UTCTimeZone()));
  if (!weekday.empty() && weekday != weekdays.at(static_cast<std::size_t>(actual)))
    throw ScenarioError("that date is on another day of the week");
  return absl::ToUnixMillis(date);
}

// The milliseconds since midnight.
Timestamp read_time_of_day(std::string_view text) {
  const std::string clock = take_front(text, text.find_first_of(".,"));
  absl::Time time;
  // Abseil would also take a leap second, and fields of one digit, so the text must round-trip.
  const auto* format = std::ranges::find_if(clock_formats, [&](const char* each) {
    return absl::ParseTime(each, clock, &time, nullptr) &&
           absl::FormatTime(each, time, absl::UTCTimeZone()) == clock;
  });
  if (format == clock_formats.end()) throw ScenarioError("there is no such time of day");
  if (text.empty()) return absl::ToUnixMillis(time);

  if (!std::string_view(*format).ends_with('S') || text.size() == 1 ||
      text.find_first_of(".,:", 1) != npos)
    throw ScenarioError(time_shape);
  // As Kafka's clients do, this cuts off what is finer than a millisecond.
  return absl::ToUnixMillis(time) + std::stoi(fmt::format("{:0<3.3}", text.substr(1)));
}

// The milliseconds to add to a local time in that zone, to get UTC.
Timestamp read_zone(std::string_view text) {
  if (text.empty()) throw ScenarioError("it has no zone: add Z, or an offset like +02:00");
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text == "UTC" || text == "GMT") return 0;
  if (text.starts_with("UTC") || text.starts_with("GMT")) text.remove_prefix(3);
  if (text.find_first_of("Zz+-") != 0)
    throw ScenarioError("its zone is not clear: write Z, UTC, or an offset like +02:00");

  const std::string offset = take_front(text, text.find_first_not_of("0123456789:", 1));
  absl::Time epoch_there;
  if (!absl::ParseTime("%Ez", offset, &epoch_there, nullptr))
    throw ScenarioError("there is no such offset");
  // Java and Go add the zone's name, which says no more than the offset.
  const bool is_name = (text.starts_with('[') && text.ends_with(']')) ||
                       (text.size() > 3 && text.starts_with(' ') &&
                        std::ranges::all_of(text.substr(1), absl::ascii_isupper));
  if (!text.empty() && !is_name) throw ScenarioError(time_shape);
  return absl::ToUnixMillis(epoch_there);
}

// The three parts are read one by one, so that an error can say which is wrong.
Timestamp read_date_and_time(std::string_view text, bool starts_with_a_year) {
  const auto year = std::ranges::search_n(text, 4, true, {}, absl::ascii_isdigit);
  if (year.empty()) throw ScenarioError(time_shape);
  const auto year_end = static_cast<std::size_t>(year.end() - text.begin());
  const Timestamp date =
      read_date(take_front(text, starts_with_a_year ? text.find_first_of("Tt :") : year_end));
  if (text.empty())
    throw ScenarioError(
        R"(it has no time of day and no zone: write ISO 8601 like "2001-01-01T00:00:00Z")");
  if (take_front(text, 1).find_first_of("Tt :") == npos) throw ScenarioError(time_shape);
  const Timestamp clock =
      read_time_of_day(take_front(text, text.find_first_not_of("0123456789:.,")));
  return date + clock + read_zone(text);
}

// `date` and Java's Date print "Wed Jan 31 05:30:00 UTC 2001". This moves the year before the time.
std::string with_year_in_date(std::string_view text) {
  const std::size_t clock = text.rfind(' ', text.find(':'));
  const std::size_t year = text.rfind(' ');
  if (clock == npos) throw ScenarioError(time_shape);
  return fmt::format("{}{}{}", text.substr(0, clock), text.substr(year),
                     text.substr(clock, year - clock));
}

}  // namespace

Duration parse_duration(std::string_view text) { return read_duration(text, duration_shape); }

Timestamp parse_time(std::string_view text) {
  const std::size_t digits = text.find_first_not_of("0123456789");
  const char after_digits = digits < text.size() ? text[digits] : '\0';
  const bool starts_with_a_year =
      digits == 4 ? after_digits == '-' || after_digits == '/' : digits == 8 && after_digits == 'T';
  if (digits > 0 && digits <= 2 && std::ranges::count(text, after_digits) == 2 &&
      text.find_first_of("0123456789", digits) == digits + 1 &&
      std::string_view("/.-").find(after_digits) != npos)
    throw ScenarioError(
        R"(its day and month could be either way round: write it like "2001-01-31T05:30:00Z")");
  if (!starts_with_a_year && text.find(':') == npos) return read_duration(text, time_shape).count();
  // A date begins with its year, its day of the month, or its day of the week.
  const bool starts_with_a_day =
      digits == 0 ? absl::ascii_isupper(text.front()) && text.find_first_of(", ") == 3
                  : digits <= 2;
  if (!starts_with_a_year && !starts_with_a_day) throw ScenarioError(time_shape);

  const bool ends_with_a_year = digits == 0 && text.find(' ') == 3;
  const Timestamp time = ends_with_a_year ? read_date_and_time(with_year_in_date(text), false)
                                          : read_date_and_time(text, starts_with_a_year);
  if (time < 0) throw ScenarioError("it is before 1970, and times cannot be negative");
  return time;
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
