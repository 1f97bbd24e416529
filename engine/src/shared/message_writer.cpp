// Writes the control messages straight as text. A simulated run has dozens, and building a JSON
// document for each was a tenth of its time.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "shared/control_messages.hpp"
#include "shared/message_format.hpp"

namespace weir::shared {
namespace {

class Writer {
 public:
  template <class Message>
  static Bytes text_of(const Message& message) {
    Writer writer;
    writer.write(message);
    return std::move(writer.text_);
  }

 private:
  void members(const TaskEpoch& task_epoch) {
    member("epoch", task_epoch.epoch);
    member("task", task_epoch.task);
  }
  void members(const Grant& grant) {
    member("revoked", grant.revoked);
    unless_empty("successor", grant.successor);
    member("tenure", grant.task_epoch);
    member("transactional", grant.transactional);
    member("worker", grant.worker);
  }
  void members(const Standby& standby) {
    member("instance", standby.instance);
    member("task", standby.task);
  }
  void members(const InstanceLocation& location) {
    member("disk", location.disk);
    member("endpoint", location.endpoint);
  }
  void members(const Reservation& reservation) {
    member("disk", reservation.disk);
    member("task", reservation.task);
    member("until", reservation.until);
  }
  void members(const Plan& plan) {
    member("format", message_format);
    member("grants", plan.grants);
    unless_empty("instances", plan.instances);
    unless_empty("reads_writers", plan.reads_writers);
    unless_empty("refused", plan.refused);
    unless_empty("reservations", plan.reservations);
    unless_empty("standbys", plan.standbys);
    member("version", plan.version);
  }
  void members(const WorkerReport& worker) {
    member("granted", worker.granted);
    member("name", worker.name);
    member("released", worker.released);
    member("transactional", worker.transactional);
  }
  void members(const Build& build) {
    unless_empty("tasks", build.tasks);
    member("topology", build.topology);
    member("version", build.version);
  }
  void members(const Report& report) {
    unless_empty("build", report.build);
    unless_empty("caught_up", report.caught_up);
    member("format", message_format);
    unless_empty("reads_writers", report.reads_writers);
    member("stored", report.stored);
    unless_empty("unavailable", report.unavailable);
    unless_empty("whereabouts", report.location);
    member("workers", report.workers);
  }
  void members(const Advance::Input& input) {
    member("cluster_id", input.cluster_id);
    member("ends", input.ends);
  }
  void members(const Advance& advance) {
    member("format", message_format);
    unless_empty("idle", advance.idle);
    member("inputs", advance.inputs);
    member("time", advance.time);
  }
  template <class Value>
  void members(const std::map<std::string, Value>& map) {
    for (const auto& [name, value] : map) member(name, value);
  }

  template <class Value>
  void member(std::string_view name, const Value& value) {
    separate('{');
    quote(name);
    text_ += ':';
    write(value);
  }
  template <class Value>
  void unless_empty(std::string_view name, const Value& value) {
    if (value != Value()) member(name, value);
  }

  void write(bool flag) { text_ += flag ? "true" : "false"; }
  void write(std::int64_t number) { text_ += std::to_string(number); }
  void write(const std::string& text) { quote(text); }
  void write(TaskId task) { quote(to_string(task)); }
  template <class Item>
  void write(const std::vector<Item>& items) {
    text_ += '[';
    for (const Item& item : items) {
      separate('[');
      write(item);
    }
    text_ += ']';
  }
  template <class Object>
  void write(const Object& object) {
    text_ += '{';
    members(object);
    text_ += '}';
  }

  void separate(char opening) {
    if (text_.back() != opening) text_ += ',';
  }
  void quote(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      text_.append(1, '"').append(text).append(1, '"');
    } else {
      text_ += nlohmann::json(text).dump();
    }
  }

  Bytes text_;
};

}  // namespace

Bytes encode(const Plan& plan) { return Writer::text_of(plan); }
Bytes encode(const Report& report) { return Writer::text_of(report); }
Bytes encode(const Advance& advance) { return Writer::text_of(advance); }

}  // namespace weir::shared
