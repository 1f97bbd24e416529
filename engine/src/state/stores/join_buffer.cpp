#include "state/stores/join_buffer.hpp"

#include <algorithm>

#include "base/binary.hpp"
#include "state/stores/sequence.hpp"

namespace weir::state {

JoinBuffer::JoinBuffer(const StoreContext& context)
    : StateStore(context),
      records_(local(), '\0'),
      sequence_(context.set.committed.value("sequence:" + context.spec.name)) {}

BytesView JoinBuffer::record_key(BytesView changelog_key) {
  constexpr std::size_t head_size = 1 + sizeof(Timestamp);
  if (changelog_key.size() < head_size + sequence_size || changelog_key.front() != '\0')
    throw SerdeError("its key is not that of a join's buffer");
  changelog_key.remove_suffix(sequence_size);
  return changelog_key.substr(head_size);
}

void JoinBuffer::start() { resume_sequence(sequence_, local()); }

void JoinBuffer::hold(BytesView key, const HeldUpdate& record) {
  sequence_ = (std::max<std::int64_t>(sequence_, 0) + 1) & 0x7fffffff;
  Bytes numbered(key);
  put_int(numbered, static_cast<std::int32_t>(sequence_));
  const Bytes value = record.encode();
  require_loggable({numbered, value}, 1 + sizeof(Timestamp));
  records_.add(record.timestamp, numbered, value);
  log({records_.local_key(record.timestamp, numbered), value});
}

std::optional<std::pair<Bytes, HeldUpdate>> JoinBuffer::release_up_to(Timestamp limit) {
  const std::optional<TimeIndex::Entry> first = records_.first();
  if (!first || first->time > limit) return std::nullopt;
  const Bytes local_key = records_.local_key(first->time, first->key);
  Bytes scratch;
  HeldUpdate held = HeldUpdate::decode(local().get(local_key, scratch).value_or(""));
  records_.remove(first->time, first->key);
  log({.key = local_key});
  return std::pair(Bytes(record_key(local_key)), std::move(held));
}

void JoinBuffer::restore(const RecordView& record) {
  const BytesView key = record.key.value_or("");
  // Bytes that cannot be read must not reach the disk, where they would fail every start.
  record_key(key);
  if (record.value) HeldUpdate::decode(*record.value);
  local().put(key, record.value);
}

std::vector<Record> JoinBuffer::entries() const {
  std::vector<Record> entries;
  local().for_each([&](BytesView key, BytesView bytes) {
    HeldUpdate held = HeldUpdate::decode(bytes);
    entries.push_back({Bytes(key), std::move(held.value), held.timestamp, std::move(held.headers)});
  });
  return entries;
}

}  // namespace weir::state
