// Writes and reads a message as JSON, from one list of its fields. `Fields::of(object, visit)`
// calls `visit(name, field)` for each field of each of the message's types.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <ranges>

#include "shared/control_messages.hpp"
#include "shared/json_cursor.hpp"
#include "weir/errors.hpp"

namespace weir::shared {

// The "format" of the messages that this Weir writes, and the highest that it reads.
constexpr std::int64_t message_format = 1;

// One list serves the writer, which has a const object, and the reader.
template <class Object, class Type>
concept Is = std::same_as<std::remove_const_t<Object>, Type>;

// The third argument of `visit`: whether a field with its type's default value is left out.
enum class Omit : bool { never, if_empty };

// Nothing if the message has none. Throws SerdeError for bytes that are no JSON object.
std::optional<std::int64_t> format_of(BytesView message);
// Throws Error for a newer format, and SerdeError for none.
void require_known(std::optional<std::int64_t> format, std::string_view what);
[[noreturn]] void throw_missing(std::string_view field);

// Appends JSON's tokens to a text. It builds no document, for the same reason as JsonCursor.
class JsonText {
 public:
  void add(char c) { text_.push_back(c); }
  void add(std::string_view token);
  void add_string(std::string_view text);
  void add_task(TaskId task);
  // Begins a member whose name needs no escapes.
  void add_name(std::string_view name);
  // Before a member or an item.
  void separate() {
    if (const char last = text_[text_.size() - 1]; last != '{' && last != '[') add(',');
  }
  Bytes bytes() const { return {text_.data(), text_.size()}; }

 private:
  char* extend(std::size_t bytes);

  fmt::basic_memory_buffer<char, 2000> text_;
};

template <class Fields>
class JsonWriter {
 public:
  static Bytes encode(const auto& message) {
    JsonWriter writer;
    writer.text_.add('{');
    writer("format", message_format);
    Fields::of(message, writer);
    writer.text_.add('}');
    return writer.text_.bytes();
  }

  void operator()(std::string_view name, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) (*this)(name, *value);
    } else {
      text_.add_name(name);
      write(value);
    }
  }

  template <class Value>
  void operator()(std::string_view name, const Value& value, Omit omit) {
    if (omit == Omit::never || value != Value()) (*this)(name, value);
  }

 private:
  template <class Value>
  void write(const Value& value) {
    if constexpr (Is<Value, bool>) {
      text_.add(value ? "true" : "false");
    } else if constexpr (std::is_integral_v<Value>) {
      const fmt::format_int digits(value);
      text_.add({digits.data(), digits.size()});
    } else if constexpr (Is<Value, std::string>) {
      text_.add_string(value);
    } else if constexpr (Is<Value, TaskId>) {
      text_.add_task(value);
    } else if constexpr (requires { typename Value::mapped_type; }) {
      text_.add('{');
      for (const auto& [name, item] : value) {
        text_.separate();
        text_.add_string(name);
        text_.add(':');
        write(item);
      }
      text_.add('}');
    } else if constexpr (std::ranges::range<Value>) {
      text_.add('[');
      for (const auto& item : value) {
        text_.separate();
        write(item);
      }
      text_.add(']');
    } else {
      text_.add('{');
      Fields::of(value, *this);
      text_.add('}');
    }
  }

  JsonText text_;
};

// Fields come in any order, and unknown ones are skipped. One that is never omitted must be there,
// unless `Fields::all_optional`.
template <class Fields>
class JsonReader {
 public:
  // Throws SerdeError for bytes that are no such message, and Error for a newer format.
  template <class Message>
  static Message decode(BytesView bytes, std::string_view what) {
    Message message;
    std::optional<std::int64_t> format;
    try {
      JsonReader reader(bytes);
      reader.read_fields([&](auto& visit) {
        visit("format", format);
        Fields::of(message, visit);
      });
      reader.in_.expect_end();
    } catch (const SerdeError&) {
      // The fields of a newer format need not fit.
      require_known(format_of(bytes), what);
      throw;
    }
    require_known(format, what);
    return message;
  }

 private:
  explicit JsonReader(BytesView bytes) : in_(bytes) {}

  template <class Value>
  void read(Value& value) {
    if constexpr (Is<Value, bool>) {
      value = in_.boolean();
    } else if constexpr (std::is_integral_v<Value>) {
      value = in_.integer<Value>();
    } else if constexpr (Is<Value, std::string>) {
      value = in_.string();
    } else if constexpr (Is<Value, TaskId>) {
      const std::optional<TaskId> task = parse_task_id(in_.string());
      if (!task) throw SerdeError("a task's id is not of the form 0_1");
      value = *task;
    } else if constexpr (requires { value.has_value(); }) {
      read(value.emplace(typename Value::value_type()));
    } else if constexpr (requires { typename Value::mapped_type; }) {
      value.clear();
      in_.members([&](std::string_view name) { read(value[std::string(name)]); });
    } else if constexpr (std::ranges::range<Value>) {
      value.clear();
      in_.items([&] {
        typename Value::value_type item{};
        read(item);
        if constexpr (requires { value.reserve(0); }) value.reserve(usual_items);
        value.insert(value.end(), std::move(item));
      });
    } else {
      read_fields([&](auto& visit) { Fields::of(value, visit); });
    }
  }

  void read_fields(const auto& list_fields) {
    // A bit for each field, in the list's order.
    std::uint64_t given = 0;
    in_.members([&](std::string_view member) {
      std::uint64_t bit = 1;
      bool is_known = false;
      const auto read_if_named = [&](std::string_view name, auto& field, Omit = Omit::never) {
        if (!is_known && name == member) {
          is_known = true;
          given |= bit;
          read(field);
        }
        bit <<= 1;
      };
      list_fields(read_if_named);
      if (!is_known) in_.skip_value();
    });
    if constexpr (!Fields::all_optional) {
      const auto require = [&](std::string_view name, auto& /*field*/, Omit omit = Omit::never) {
        if (omit == Omit::never && (given & 1U) == 0) throw_missing(name);
        given >>= 1;
      };
      list_fields(require);
    }
  }

  static constexpr std::size_t usual_items = 4;
  JsonCursor in_;
};

}  // namespace weir::shared
