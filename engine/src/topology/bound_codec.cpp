#include "topology/bound_codec.hpp"

#include "topology/codec_wrapper.hpp"

namespace weir::inline topology {
namespace {

class BoundCodec final : public CodecWrapper {
 public:
  BoundCodec(std::string topic, detail::Part part, detail::CodecPtr codec)
      : CodecWrapper(std::move(codec)),
        topic_(std::move(topic)),
        is_key_(part == detail::Part::key) {}

  void encode(const void* value, Bytes& out, const SerdeContext& /*context*/) const override {
    CodecWrapper::encode(value, out, {topic_, is_key_});
  }
  void decode(BytesView bytes, detail::Slot& into, const SerdeContext& /*context*/) const override {
    CodecWrapper::decode(bytes, into, {topic_, is_key_});
  }

 private:
  std::string topic_;
  bool is_key_;
};

}  // namespace

detail::CodecPtr bound_to(std::string topic, detail::Part part, detail::CodecPtr codec) {
  return std::make_shared<const BoundCodec>(std::move(topic), part, std::move(codec));
}

}  // namespace weir::inline topology
