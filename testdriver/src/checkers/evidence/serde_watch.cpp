#include "checkers/evidence/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/names.hpp"
#include "kernel/virtual_system.hpp"
#include "topologies/wrapped_serdes.hpp"
#include "topology/codec_wrapper.hpp"

namespace weir::checkers {
namespace {

// With only ==, each new key must be compared with all that are kept.
constexpr std::size_t most_keys_kept = 128;
constexpr std::size_t longest_shown = 200;

class WatchedCodec final : public CodecWrapper {
 public:
  WatchedCodec(detail::CodecPtr codec, topologies::SerdePlace place, const Printer& print,
               Findings& findings)
      : CodecWrapper(std::move(codec)),
        place_(std::move(place)),
        print_(print),
        findings_(findings) {}

  void encode(const void* value, Bytes& out, const SerdeContext& context) const override {
    const std::size_t start = out.size();
    CodecWrapper::encode(value, out, context);
    // The run has made none of the calls below, so they must not use up its answers.
    kernel::StoppedClock clock;
    kernel::VirtualSystem aside(clock, 0);
    const kernel::SystemScope scope(&aside);
    // Not for a type with no ==, nor for a value with a NaN in it.
    if (findings_.failure() || equal(value, value) != true) return;
    const BytesView bytes = BytesView(out).substr(start);
    std::unique_ptr<detail::Slot> read = read_back(bytes, context);
    if (!read) return;
    if (read->get() == nullptr || equal(value, read->get()) != true) {
      fail("round trip", round_trip_in_words(value, bytes, read->get()));
    } else if (place_.part == detail::Part::key && !keys_.contains(bytes)) {
      compare_with_earlier_keys(bytes, std::move(read));
    }
  }

 private:
  // Null if that cannot be done.
  std::unique_ptr<detail::Slot> read_back(BytesView bytes, const SerdeContext& context) const {
    Headers headers(context.headers.begin(), context.headers.end());
    for (const Header& added :
         context.added_headers != nullptr ? *context.added_headers : Headers()) {
      std::erase_if(headers, [&](const Header& earlier) { return earlier.name == added.name; });
      headers.push_back(added);
    }
    std::unique_ptr<detail::Slot> slot = make_slot();
    try {
      decode(bytes, *slot, {context.topic, context.is_key, headers});
      return slot;
    } catch (const RetryableError&) {
      return nullptr;
    } catch (const std::exception& error) {
      // That of an output topic may be meant only for writing.
      if (place_.kind != topologies::SerdePlace::Kind::output)
        fail("unreadable",
             fmt::format("writes {}, and cannot read that back: {}", show(bytes), error.what()));
      return nullptr;
    }
  }

  void compare_with_earlier_keys(BytesView bytes, std::unique_ptr<detail::Slot> key) const {
    for (const auto& [other_bytes, other] : keys_) {
      if (equal(key->get(), other->get()) != true) continue;
      fail("equal keys",
           fmt::format("writes two equal keys as {} and as {}, so they count as two keys",
                       show(other_bytes), show(bytes)));
    }
    if (keys_.size() < most_keys_kept) keys_.emplace(bytes, std::move(key));
  }

  std::string round_trip_in_words(const void* given, BytesView bytes, const void* read) const {
    const std::string before = printed(given);
    const std::string after = read == nullptr ? "null" : printed(read);
    if (before != after)
      return fmt::format("is given {}, writes {}, and reads that back as {}", before, show(bytes),
                         after);
    return fmt::format(
        "writes {}, and reads that back as something unequal to what it wrote. Give {} an "
        "operator<< to see both",
        show(bytes), name_of(type()));
  }

  std::string printed(const void* value) const {
    std::ostringstream out;
    print(value, out);
    return out.str().substr(0, 2 * longest_shown);
  }

  // A printer parses JSON, which would hide a difference of order or spacing.
  std::string show(BytesView bytes) const {
    if (format().encoding == Encoding::json && format().window_sizes.empty())
      return std::string(bytes.substr(0, longest_shown));
    return print_(bytes, format());
  }

  void fail(std::string_view how, std::string_view what) const {
    findings_.fail(
        Property::serde, fmt::format("{} in {}", how, place_.name),
        fmt::format("the {} serde of {} '{}' {}",
                    place_.part == detail::Part::key ? "key" : "value",
                    place_.kind == topologies::SerdePlace::Kind::store ? "store" : "topic",
                    place_.name, what));
  }

  topologies::SerdePlace place_;
  const Printer& print_;
  Findings& findings_;
  mutable std::map<Bytes, std::unique_ptr<detail::Slot>, std::less<>> keys_;
};

}  // namespace

Topology with_serdes_watched(const Topology& topology, const Evidence& evidence,
                             Findings& findings) {
  return topologies::with_wrapped_serdes(
      topology,
      [&](const topologies::SerdePlace& place, detail::CodecPtr codec) -> detail::CodecPtr {
        if (std::ranges::count(evidence.checks.waive_serde, place.name) > 0) return codec;
        return std::make_shared<const WatchedCodec>(std::move(codec), place, evidence.print,
                                                    findings);
      });
}

}  // namespace weir::checkers
