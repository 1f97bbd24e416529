// Writes and reads a message as JSON, from one list of its fields. `Fields::of(object, visit)`
// calls `visit(name, field)` for each field of each of the message's types.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "shared/control_messages.hpp"
#include "weir/errors.hpp"

namespace weir::shared {

// The "format" of the messages that this Weir writes, and the highest that it reads.
constexpr std::int64_t message_format = 1;

// One list serves the writer, which has a const object, and the reader.
template <class Object, class Type>
concept Is = std::same_as<std::remove_const_t<Object>, Type>;

// The third argument of `visit`: whether a field with its type's default value is left out.
enum class Omit : bool { never, if_empty };

// Writes text directly, since building a JSON document first slows a simulated run by a tenth.
template <class Fields>
class JsonWriter {
 public:
  static Bytes encode(const auto& message) {
    JsonWriter writer;
    writer("format", message_format);
    Fields::of(message, writer);
    return std::move(writer.text_ += '}');
  }

  void operator()(std::string_view name, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) (*this)(name, *value);
    } else {
      if (text_.back() != '{') text_ += ',';
      quote(name);
      text_ += ':';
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
    if constexpr (std::is_integral_v<Value>) {
      text_ += fmt::to_string(value);
    } else if constexpr (Is<Value, std::string>) {
      quote(value);
    } else if constexpr (Is<Value, TaskId>) {
      quote(to_string(value));
    } else if constexpr (requires { typename Value::mapped_type; }) {
      text_ += '{';
      for (const auto& [name, item] : value) (*this)(name, item);
      text_ += '}';
    } else if constexpr (std::ranges::range<Value>) {
      text_ += '[';
      for (const auto& item : value) {
        if (text_.back() != '[') text_ += ',';
        write(item);
      }
      text_ += ']';
    } else {
      text_ += '{';
      Fields::of(value, *this);
      text_ += '}';
    }
  }

  void quote(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      text_.append(1, '"').append(text).append(1, '"');
    } else {
      text_ += nlohmann::json(text).dump();
    }
  }

  Bytes text_ = "{";
};

// A field that is never omitted must be there, unless `Fields::all_optional`.
template <class Fields, class Value>
void read_json(const nlohmann::json& in, Value& value) {
  using nlohmann::json;
  if constexpr (std::is_integral_v<Value> || Is<Value, std::string>) {
    in.get_to(value);
  } else if constexpr (Is<Value, TaskId>) {
    const std::optional<TaskId> task = parse_task_id(in.get_ref<const std::string&>());
    if (!task) throw SerdeError(in.dump() + " is not a task");
    value = *task;
  } else if constexpr (requires { value.has_value(); }) {
    read_json<Fields>(in, value.emplace(typename Value::value_type()));
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [name, item] : in.get_ref<const json::object_t&>())
      read_json<Fields>(item, value[name]);
  } else if constexpr (std::ranges::range<Value>) {
    for (const json& each : in.get_ref<const json::array_t&>()) {
      typename Value::value_type item{};
      read_json<Fields>(each, item);
      value.insert(value.end(), std::move(item));
    }
  } else {
    const auto visit = [&](const char* name, auto& field, Omit omit = Omit::never) {
      if ((omit == Omit::never && !Fields::all_optional) || in.contains(name))
        read_json<Fields>(in.at(name), field);
    };
    Fields::of(value, visit);
  }
}

// Throws SerdeError for bytes that are no such message, and Error for a newer format.
template <class Fields, class Message>
Message decode_json(BytesView bytes, std::string_view what) try {
  const nlohmann::json document = nlohmann::json::parse(bytes);
  if (const auto format = document.at("format").get<std::int64_t>(); format > message_format) {
    throw Error(fmt::format("{} has format {}, and this Weir reads up to format {}", what, format,
                            message_format));
  }
  Message message;
  read_json<Fields>(document, message);
  return message;
} catch (const nlohmann::json::exception& error) {
  throw SerdeError(error.what());
}

}  // namespace weir::shared
