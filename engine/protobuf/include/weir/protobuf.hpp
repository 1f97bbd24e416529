// Protobuf serdes: link weir::protobuf. With this header each message type has a default serde, so
// include it wherever such a type is used with Weir, and every file sees the same default.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message_lite.h>

#include <concepts>
#include <string>
#include <utility>

#include "weir/serde.hpp"

namespace weir {

template <class T>
concept ProtobufMessage = std::derived_from<T, google::protobuf::MessageLite>;

// Maps are written in key order, so equal messages give equal bytes. Protobuf promises that only
// within one build of a program: a key that must last should be something simpler.
template <ProtobufMessage T>
Serde<T> protobuf_serde() {
  return Serde<T>::in_place(
      [](const T& message, Bytes& out) {
        if (!message.IsInitialized()) {
          throw SerdeError("a " + std::string(message.GetTypeName()) +
                           " lacks required fields: " + message.InitializationErrorString());
        }
        google::protobuf::io::StringOutputStream appending(&out);
        google::protobuf::io::CodedOutputStream stream(&appending);
        stream.SetSerializationDeterministic(true);
        if (!message.SerializeToCodedStream(&stream))
          throw SerdeError("a " + std::string(message.GetTypeName()) + " is too large to write");
      },
      [](BytesView bytes, T& message) {
        if (!std::in_range<int>(bytes.size()) ||
            !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
          throw SerdeError("the bytes are not a " + std::string(message.GetTypeName()));
      });
}

template <ProtobufMessage T>
struct DefaultSerde<T> {
  static Serde<T> get() { return protobuf_serde<T>(); }
};

}  // namespace weir
