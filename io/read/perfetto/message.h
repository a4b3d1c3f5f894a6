// Reads protobuf messages that are not trusted. A field of the wrong wire type reads as 0 or as no bytes.
// Damage throws protozero::exception.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "core/base/ids.h"
#include "io/base/perfetto_fields.h"

namespace timehist {

constexpr Tid tid_of(std::uint64_t number) { return static_cast<Tid>(number & 0x7fffffff); }
// Our own export writes -1 where it does not know who left a CPU.
constexpr Tid leaver_of(std::uint64_t number) { return std::max(static_cast<Tid>(number), no_tid); }

struct ProtoValue {
  std::uint64_t number = 0;
  std::string_view bytes;

  bool has_bytes() const { return bytes.data() != nullptr; }
};

inline ProtoValue value_of_field(protozero::pbf_reader& reader) {
  ProtoValue value;
  if (reader.wire_type() == protozero::pbf_wire_type::varint) {
    value.number = reader.get_uint64();
  } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
    const protozero::data_view view = reader.get_view();
    value.bytes = {view.data(), view.size()};
  } else {
    reader.skip();
  }
  return value;
}

// Calls function(field, value) for each field in turn.
template <typename Tag, typename Function>
void for_each_field(std::string_view message, Function&& function) {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    const auto field = static_cast<Tag>(reader.tag());
    function(field, value_of_field(reader));
  }
}

// A message's first few fields, by number. Of a repeated field it has the last.
class ProtoFields {
 public:
  static constexpr std::uint32_t capacity = 16;

  ProtoFields() = default;
  explicit ProtoFields(std::string_view message) { read(message); }

  [[gnu::flatten]] void read(std::string_view message) {
    present_ = 0;
    for_each_field<std::uint32_t>(message, [this](std::uint32_t field, const ProtoValue& value) { set(field, value); });
  }
  void set(std::uint32_t field, const ProtoValue& value) {
    if (field >= capacity) return;
    values_[field] = value;
    present_ |= 1U << field;
  }

  bool has(auto field) const { return (present_ >> index_of(field) & 1) != 0; }
  ProtoValue operator[](auto field) const { return has(field) ? values_[index_of(field)] : ProtoValue{}; }
  std::uint64_t number(auto field) const { return (*this)[field].number; }
  std::string_view bytes(auto field) const { return (*this)[field].bytes; }
  Tid tid(auto field) const { return tid_of(number(field)); }
  Prio prio(auto field) const { return has(field) ? static_cast<Prio>(number(field)) : no_prio; }

 private:
  std::array<ProtoValue, capacity> values_;
  std::uint32_t present_ = 0;
};

// The quick way through a message whose fields are in the order in which Perfetto writes them. Each call takes its
// field if that comes next. Unless all_taken() holds in the end, read the message with for_each_field.
class FieldsInOrder {
 public:
  // With the `buffer` that holds the message, protozero need not check for the end at each byte of a number.
  FieldsInOrder(std::string_view message, std::string_view buffer)
      : at_(message.data()), end_(at_ + message.size()), buffer_end_(buffer.data() + buffer.size()) {}

  bool take(auto field, std::uint64_t& number) {
    if (!take_tag(index_of(field) << 3)) return false;
    number = take_number();
    return true;
  }
  bool take(auto field, std::string_view& bytes) {
    return take_tag(index_of(field) << 3 | with_length) && take_bytes(bytes);
  }
  template <typename Tag>
  bool take_any(Tag& field, std::string_view& bytes) {
    const std::uint64_t tag = at_ < end_ ? take_number() : 0;
    field = static_cast<Tag>(tag >> 3);
    return (tag & 7) == with_length && (tag >> 3) - 1 < highest_field && take_bytes(bytes);
  }
  bool all_taken() const { return at_ == end_; }

 private:
  static constexpr std::uint64_t with_length = 2;
  static constexpr std::uint64_t highest_field = 18'999;  // Protobuf reserves the next.

  bool take_tag(std::uint64_t tag) { return at_ < end_ && static_cast<unsigned char>(*at_) == tag && (++at_, true); }
  std::uint64_t take_number() { return protozero::decode_varint(&at_, buffer_end_); }
  bool take_bytes(std::string_view& bytes) {
    const std::uint64_t size = take_number();
    if (at_ > end_ || size > static_cast<std::uint64_t>(end_ - at_)) return false;
    bytes = {at_, static_cast<std::size_t>(size)};
    at_ += size;
    return true;
  }

  const char* at_;
  const char* end_;
  const char* buffer_end_;
};

// The numbers of a packed field.
class PackedColumn {
 public:
  explicit PackedColumn(std::string_view bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool empty() const { return at_ == end_; }
  std::uint64_t next() { return protozero::decode_varint(&at_, end_); }

 private:
  const char* at_;
  const char* end_;
};

// What every ftrace event has around its own fields.
struct EventEnvelope {
  EventEnvelope(std::string_view message, std::string_view bundle) {
    using Tag = perfetto::FtraceEvent;
    FieldsInOrder usual(message, bundle);
    std::uint64_t tid = 0;
    std::uint64_t bits = 0;
    if (usual.take(Tag::Timestamp, time) && usual.take(Tag::Pid, tid)) [[likely]] {
      running = tid_of(tid);
      if (usual.take(Tag::CommonFlags, bits)) flags = static_cast<std::int16_t>(bits & 0xff);
      if (usual.take_any(kind, fields) && usual.all_taken()) [[likely]]
        return;
    }
    *this = in_any_order(message);
  }
  bool is_event() const { return fields.data() != nullptr; }

  std::uint64_t time = 0;
  Tid running = no_tid;
  std::int16_t flags = -1;  // Seldom recorded.
  perfetto::FtraceEvent kind{};
  std::string_view fields;

 private:
  EventEnvelope() = default;

  [[gnu::noinline]] static EventEnvelope in_any_order(std::string_view message) {
    using Tag = perfetto::FtraceEvent;
    EventEnvelope event;
    for_each_field<Tag>(message, [&event](Tag field, const ProtoValue& value) {
      if (value.has_bytes()) {
        event.kind = field;
        event.fields = value.bytes;
      } else if (field == Tag::Timestamp) {
        event.time = value.number;
      } else if (field == Tag::Pid) {
        event.running = tid_of(value.number);
      } else if (field == Tag::CommonFlags) {
        event.flags = static_cast<std::int16_t>(value.number & 0xff);
      }
    });
    return event;
  }
};

// Calls on_event(envelope) for each of a bundle's whole events, and on_other(field, value) for its other fields.
template <typename OnEvent, typename OnOther>
void walk_bundle(std::string_view bundle, OnEvent&& on_event, OnOther&& on_other) {
  using Tag = perfetto::FtraceEventBundle;
  for (std::string_view rest = bundle; !rest.empty();) {
    std::string_view message;
    if (FieldsInOrder(rest, bundle).take(Tag::Event, message)) [[likely]] {
      rest.remove_prefix(static_cast<std::size_t>(message.data() + message.size() - rest.data()));
    } else {
      protozero::pbf_reader reader(rest.data(), rest.size());
      reader.next();
      const auto field = static_cast<Tag>(reader.tag());
      const ProtoValue value = value_of_field(reader);
      rest.remove_prefix(rest.size() - reader.length());
      if (field != Tag::Event) on_other(field, value);
      if (field != Tag::Event || !value.has_bytes()) continue;
      message = value.bytes;
    }
    if (const EventEnvelope event(message, bundle); event.is_event()) on_event(event);
  }
}

}  // namespace timehist
