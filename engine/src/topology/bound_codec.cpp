#include "topology/bound_codec.hpp"

namespace weir {
namespace {

class BoundCodec final : public detail::Codec {
 public:
  BoundCodec(std::string topic, detail::Part part, detail::CodecPtr codec)
      : topic_(std::move(topic)), is_key_(part == detail::Part::key), codec_(std::move(codec)) {}

  std::unique_ptr<detail::Slot> make_slot() const override { return codec_->make_slot(); }
  void encode(const void* value, Bytes& out, const SerdeContext& /*context*/) const override {
    codec_->encode(value, out, {topic_, is_key_});
  }
  void decode(BytesView bytes, detail::Slot& into, const SerdeContext& /*context*/) const override {
    codec_->decode(bytes, into, {topic_, is_key_});
  }
  const Format& format() const override { return codec_->format(); }
  const std::type_info& type() const override { return codec_->type(); }

 private:
  std::string topic_;
  bool is_key_;
  detail::CodecPtr codec_;
};

}  // namespace

detail::CodecPtr bound_to(std::string topic, detail::Part part, detail::CodecPtr codec) {
  return std::make_shared<const BoundCodec>(std::move(topic), part, std::move(codec));
}

}  // namespace weir
