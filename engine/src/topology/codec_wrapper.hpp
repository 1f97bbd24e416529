#pragma once

#include <utility>

#include "weir/detail/erased.hpp"

namespace weir::inline topology {

// A base for a codec that does something around another.
class CodecWrapper : public detail::Codec {
 public:
  explicit CodecWrapper(detail::CodecPtr codec) : codec_(std::move(codec)) {}

  std::unique_ptr<detail::Slot> make_slot() const override { return codec_->make_slot(); }
  void encode(const void* value, Bytes& out, const SerdeContext& context) const override {
    codec_->encode(value, out, context);
  }
  void decode(BytesView bytes, detail::Slot& into, const SerdeContext& context) const override {
    codec_->decode(bytes, into, context);
  }
  const Format& format() const override { return codec_->format(); }
  const std::type_info& type() const override { return codec_->type(); }
  std::optional<bool> equal(const void* first, const void* second) const override {
    return codec_->equal(first, second);
  }

 private:
  detail::CodecPtr codec_;
};

}  // namespace weir::inline topology
