#include "state/stores/suppress_buffer.hpp"

#include <algorithm>

#include "state/stores/stored_headers.hpp"

namespace weir::state {
namespace {

constexpr std::int32_t same_as_prior = -2;

Header version_header() { return {"v", Bytes(1, '\3')}; }

std::optional<Bytes> owned(std::optional<BytesView> bytes) { return std::optional<Bytes>(bytes); }

std::size_t size_of(const std::optional<Bytes>& bytes) { return bytes ? bytes->size() : 0; }

std::size_t size_of(BytesView key, const HeldUpdate& update) {
  // The buffer time, and the timestamp, offset and partition.
  std::size_t size = 8 + 20 + key.size() + update.topic.size() + size_of(update.prior_value) +
                     size_of(update.value);
  if (update.old_value != update.prior_value) size += size_of(update.old_value);
  for (const Header& header : update.headers) size += header.name.size() + size_of(header.value);
  return size;
}

}  // namespace

Bytes HeldUpdate::encode() const {
  Bytes bytes;
  put_int(bytes, timestamp);
  put_int(bytes, offset);
  put_blob(bytes, topic);
  put_int(bytes, partition);
  put_headers(bytes, headers);
  put_blob(bytes, prior_value);
  if (old_value && old_value == prior_value) {
    put_int(bytes, same_as_prior);
  } else {
    put_blob(bytes, old_value);
  }
  put_blob(bytes, value);
  put_int(bytes, buffer_time);
  return bytes;
}

HeldUpdate HeldUpdate::decode(BytesView bytes) {
  BinaryReader reader(bytes);
  HeldUpdate update;
  update.timestamp = reader.get<Timestamp>();
  update.offset = reader.get<Offset>();
  update.topic = reader.blob().value_or("");
  update.partition = reader.get<std::int32_t>();
  update.headers = read_headers(reader);
  update.prior_value = reader.blob();
  const auto old_length = reader.get<std::int32_t>();
  update.old_value =
      old_length == same_as_prior ? update.prior_value : owned(reader.blob_of_length(old_length));
  update.value = reader.blob();
  update.buffer_time = reader.get<Timestamp>();
  return update;
}

void SuppressBuffer::hold(BytesView key, HeldUpdate update) {
  const HeldUpdate* earlier = find(key);
  const std::optional<Bytes>& prior = earlier != nullptr ? earlier->prior_value : update.old_value;
  constexpr std::size_t lengths = 48;
  require_loggable({.key = key, .value = update.value, .headers = update.headers},
                   lengths + (8 * update.headers.size()) + update.topic.size() + size_of(prior) +
                       (update.old_value == prior ? 0 : size_of(update.old_value)));

  context().set.observer.stored(context().set.task, id(), key, update.value);
  if (mark_changed(key)) changed_bytes_ += key.size() + size_of(update.value);
  if (const auto held = held_.find(key); held != held_.end()) {
    bytes_ -= size_of(key, held->second);
    update.buffer_time = held->second.buffer_time;
    update.prior_value = std::move(held->second.prior_value);
    held->second = std::move(update);
    by_time_.emplace(held->second.buffer_time, held->first);
    bytes_ += size_of(key, held->second);
  } else {
    update.prior_value = update.old_value;
    insert(key, std::move(update));
  }
}

std::optional<std::pair<Timestamp, BytesView>> SuppressBuffer::first() const {
  if (by_time_.empty()) return std::nullopt;
  return *by_time_.begin();
}

std::pair<Bytes, HeldUpdate> SuppressBuffer::release_first() {
  auto first = held_.extract(held_.find(by_time_.begin()->second));
  by_time_.erase(by_time_.begin());
  bytes_ -= size_of(first.key(), first.mapped());
  mark_changed(first.key());
  context().set.observer.released(context().set.task, id(), first.key(), first.mapped().value);
  return {std::move(first.key()), std::move(first.mapped())};
}

const HeldUpdate* SuppressBuffer::find(BytesView key) const {
  const auto held = held_.find(key);
  return held == held_.end() ? nullptr : &held->second;
}

void SuppressBuffer::restore(const RecordView& record) {
  if (record.value) {
    if (std::ranges::count(record.headers, version_header()) == 0) {
      throw SerdeError("it is not in version 3 of the suppress buffer's layout");
    }
    // Bytes that cannot be read must not reach the disk, where they would fail every start.
    HeldUpdate::decode(*record.value);
  }
  local().put(record.key.value_or(""), record.value);
}

void SuppressBuffer::start() {
  local().for_each([&](BytesView key, BytesView bytes) { insert(key, HeldUpdate::decode(bytes)); });
  update_size_metrics();
}

void SuppressBuffer::prepare_commit() {
  log_order_.arrange(to_log_, java_bytes_hash);
  for (const BytesView key : to_log_) {
    Record record{.key = Bytes(key)};
    if (const auto held = held_.find(key); held != held_.end()) {
      record.value = held->second.encode();
      record.headers = {version_header()};
    }
    local().put(key, record.value);
    log(record.view());
  }
  to_log_.clear();
  changed_.clear();
  changed_bytes_ = 0;
  update_size_metrics();
}

std::size_t SuppressBuffer::uncommitted_bytes() const {
  constexpr std::size_t key_overhead = 128;
  return StateStore::uncommitted_bytes() + changed_bytes_ + (changed_.size() * key_overhead);
}

std::vector<Record> SuppressBuffer::entries() const {
  std::vector<Record> entries;
  entries.reserve(held_.size());
  for (const auto& [key, update] : held_) {
    entries.push_back({key, update.value, update.timestamp, update.headers});
  }
  return entries;
}

void SuppressBuffer::insert(BytesView key, HeldUpdate update) {
  const auto held = held_.emplace(key, std::move(update)).first;
  by_time_.emplace(held->second.buffer_time, held->first);
  bytes_ += size_of(key, held->second);
}

void SuppressBuffer::update_size_metrics() const {
  metrics().held_records.set(std::ssize(held_));
  metrics().held_bytes.set(static_cast<std::int64_t>(bytes_));
}

bool SuppressBuffer::mark_changed(BytesView key) {
  if (changed_.contains(key)) return false;
  to_log_.emplace_back(*changed_.emplace(key).first);
  return true;
}

}  // namespace weir::state
