// Serdes turn keys and values into bytes and back. They never see a null.
//
// Strings, integers, double and std::vector<std::byte> have default serdes with the bytes of
// Java's. <weir/json.hpp> adds one for each type that nlohmann/json can convert. For another type,
// pass a Serde where the topic or store is named, or specialize DefaultSerde.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/comparable.hpp"
#include "weir/detail/erased.hpp"
#include "weir/detail/printing.hpp"
#include "weir/detail/wrong_function.hpp"
#include "weir/errors.hpp"
#include "weir/format.hpp"
#include "weir/types.hpp"

namespace weir {

namespace detail {
[[noreturn]] void throw_empty_serde(const std::type_info& type);
}  // namespace detail

template <class T>
class Serde {
 public:
  // Appends the value's bytes to `out`. Equal keys must give equal bytes.
  using Serializer = std::function<void(const T& value, Bytes& out)>;
  // Throws, preferably SerdeError, if the bytes are not a T; or RetryableError after a temporary
  // failure.
  using Deserializer = std::function<T(BytesView bytes)>;
  // For a serde that needs the topic or the headers.
  using SerializerInContext = std::function<void(const T& value, Bytes& out, const SerdeContext&)>;
  using DeserializerInContext = std::function<T(BytesView bytes, const SerdeContext&)>;

  // An empty serde. As an option, it selects the default.
  Serde() = default;
  Serde(Serializer serializer, Deserializer deserializer, Format format = {})
      : Serde([write = std::move(serializer)](const T& value, Bytes& out,
                                              const SerdeContext&) { write(value, out); },
              [read = std::move(deserializer)](BytesView bytes, const SerdeContext&) {
                return read(bytes);
              },
              std::move(format)) {}
  Serde(SerializerInContext serializer, DeserializerInContext deserializer, Format format = {})
      : inner_(std::make_shared<const Typed>(std::move(serializer), std::move(deserializer),
                                             std::move(format))) {}
  template <detail::FunctionLike S, detail::FunctionLike D>
    requires(!(std::convertible_to<S, Serializer> && std::convertible_to<D, Deserializer>) &&
             !(std::convertible_to<S, SerializerInContext> &&
               std::convertible_to<D, DeserializerInContext>))
  Serde(S /*serializer*/, D /*deserializer*/, const Format& /*format*/ = {}) {
    detail::WrongSerdeFunctions<S>();
  }

  explicit operator bool() const { return inner_ != nullptr; }

  Bytes serialize(const T& value, const SerdeContext& context = {}) const {
    Bytes out;
    typed().encode(&value, out, context);
    return out;
  }
  T deserialize(BytesView bytes, const SerdeContext& context = {}) const {
    return typed().deserialize(bytes, context);
  }
  const Format& format() const { return typed().format(); }

 private:
  friend struct detail::Access;

  explicit Serde(detail::CodecPtr codec) : inner_(std::move(codec)) {}

  class Typed final : public detail::Codec {
   public:
    Typed(SerializerInContext serializer, DeserializerInContext deserializer, Format format)
        : serializer_(std::move(serializer)),
          deserializer_(std::move(deserializer)),
          format_(std::move(format)) {}

    T deserialize(BytesView bytes, const SerdeContext& context) const {
      return deserializer_(bytes, context);
    }

    std::unique_ptr<detail::Slot> make_slot() const override {
      return detail::TypedSlot<T>::make();
    }
    void encode(const void* value, Bytes& out, const SerdeContext& context) const override {
      serializer_(*static_cast<const T*>(value), out, context);
    }
    void decode(BytesView bytes, detail::Slot& into, const SerdeContext& context) const override {
      detail::TypedSlot<T>::in(into).emplace(deserializer_(bytes, context));
    }
    const Format& format() const override { return format_; }
    const std::type_info& type() const override { return typeid(T); }
    std::optional<bool> equal([[maybe_unused]] const void* first,
                              [[maybe_unused]] const void* second) const override {
      if constexpr (detail::compares_by_value<T>()) {
        return *static_cast<const T*>(first) == *static_cast<const T*>(second);
      } else {
        return std::nullopt;
      }
    }
    void print([[maybe_unused]] const void* value,
               [[maybe_unused]] std::ostream& out) const override {
      if constexpr (detail::compares_by_value<T>())
        detail::print_value(out, *static_cast<const T*>(value));
    }

   private:
    SerializerInContext serializer_;
    DeserializerInContext deserializer_;
    Format format_;
  };

  const Typed& typed() const {
    if (!inner_) detail::throw_empty_serde(typeid(T));
    return static_cast<const Typed&>(*inner_);
  }

  detail::CodecPtr inner_;
};

// Specialize with `static Serde<T> get()` to give T a serde wherever none is passed.
template <class T>
struct DefaultSerde {};

template <class T>
concept HasDefaultSerde = requires {
  { DefaultSerde<T>::get() } -> std::same_as<Serde<T>>;
};

template <HasDefaultSerde T>
Serde<T> default_serde() {
  return DefaultSerde<T>::get();
}

// Never defined. A static_assert could not name T in its message, as the error for this does.
template <class T>
struct ThereIsNoDefaultSerdeFor;  // Include <weir/json.hpp>, or specialize weir::DefaultSerde.

template <class T>
  requires(!HasDefaultSerde<T>)
ThereIsNoDefaultSerdeFor<T> default_serde();

namespace detail {

template <class T>
const CodecPtr& codec_of(const Serde<T>& serde) {
  return Access::inner(serde);
}
template <class T>
Serde<T> serde_of(CodecPtr codec) {
  return Access::make<Serde<T>>(std::move(codec));
}

void append_big_endian(std::uint64_t value, std::size_t width, Bytes& out);
// Throws SerdeError unless there are exactly `width` bytes.
std::uint64_t parse_big_endian(BytesView bytes, std::size_t width);

}  // namespace detail

template <>
struct DefaultSerde<std::string> {
  static Serde<std::string> get();
};

template <>
struct DefaultSerde<double> {
  static Serde<double> get();
};

template <>
struct DefaultSerde<std::vector<std::byte>> {
  static Serde<std::vector<std::byte>> get();
};

template <std::integral T>
  requires(sizeof(T) > 1)
struct DefaultSerde<T> {
  static Serde<T> get() {
    constexpr Encoding encoding = sizeof(T) == 8   ? Encoding::int64
                                  : sizeof(T) == 4 ? Encoding::int32
                                                   : Encoding::base64;
    return {
        [](const T& value, Bytes& out) {
          detail::append_big_endian(static_cast<std::uint64_t>(value), sizeof(T), out);
        },
        [](BytesView bytes) { return static_cast<T>(detail::parse_big_endian(bytes, sizeof(T))); },
        {.encoding = encoding}};
  }
};

// The partition that Java's producer picks for a key (murmur2), and so Weir's sinks too.
std::int32_t partition_for(BytesView key, std::int32_t partitions);

}  // namespace weir
