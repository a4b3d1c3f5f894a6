// Turns a tracepoint's raw record into an event, with offsets that are looked up once in its format.
#pragma once

#include "io/read/source.h"
#include "io/read/tracepoint/state_table.h"
#include "io/read/tracepoint/tracepoint_role.h"

namespace timehist {

// What the container says about a record.
struct Origin {
  Nanos time = 0;
  CpuId cpu = 0;
  Tid pid = no_tid;
  StackId stack = StackId::None;
};

class TracepointDecoder {
 public:
  // Every record begins with a format id, flags, a preempt count and the running tid.
  static constexpr std::size_t common_size = 8;

  // Adds the format to `info.types`. Throws Error if a field that its role needs is missing.
  TracepointDecoder(const EventFormat& format, const ReadOptions& options, NameTable& names, TraceInfo& info);

  EventType& type() const { return *type_; }
  bool is(EventKind kind) const { return role_ && role_->kind == kind; }
  bool gives_events() const { return role_ || marked_; }

  // The record must have common_size bytes.
  Tid current(std::string_view record) const { return order_.s32(record.data() + 4); }

  // Throws Error if the record is shorter than its format.
  void decode(std::string_view record, const Origin& origin, EventWriter& out) const {
    if (record.size() < size_) [[unlikely]]
      fail_short(record);
    if (marked_) [[unlikely]]
      add_mark(record, origin, out);
    if (is(EventKind::Switch)) {
      Event& event = add_about_task(record, origin, out);
      event.current = tid_at(record, current_tid_);
      event.current_name = name_at(record, current_name_);
      event.current_prio = prio_at(record, current_prio_);
      event.state = states_(order_.u32(record.data() + state_));
      event.detail = static_cast<std::uint32_t>(origin.stack);
    } else if (is(EventKind::Waking)) {
      add_wake(record, origin, out);
    } else if (role_) {
      decode_rare(record, origin, out);
    }
  }

  // Whether a record's values make sense under this format, for formats that came from elsewhere.
  bool fits(std::string_view record) const;

 private:
  struct Text {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    FieldLayout::Place place = FieldLayout::Place::Inline;
  };

  Tid tid_at(std::string_view record, std::uint32_t offset) const {
    return order_.s32(record.data() + offset) & 0x7fffffff;
  }
  Prio prio_at(std::string_view record, std::uint32_t offset) const {
    return static_cast<Prio>(order_.u32(record.data() + offset));
  }
  std::string_view text_at(std::string_view record, Text text) const;
  NameId name_at(std::string_view record, Text text) const {
    if (text.size == NameTable::comm_size) [[likely]]
      return names_->intern_comm(record.data() + text.offset);
    return names_->intern(text_at(record, text));
  }
  static Context context_of(std::string_view record) {
    constexpr char hard_or_nmi = 0x48;
    constexpr char soft = 0x10;
    return record[2] & hard_or_nmi ? Context::HardIrq : record[2] & soft ? Context::SoftIrq : Context::Task;
  }

  Event& add(EventKind kind, std::string_view record, const Origin& origin, EventWriter& out) const {
    Event& event = out.add(kind, origin.cpu, origin.time);
    event.current = std::max(current(record), no_tid);
    event.current_pid = origin.pid;
    event.context = context_of(record);
    return event;
  }
  Event& add_about_task(std::string_view record, const Origin& origin, EventWriter& out) const {
    Event& event = add(role_->kind, record, origin, out);
    event.tid = tid_at(record, tid_);
    event.name = name_at(record, name_);
    event.prio = prio_at(record, prio_);
    return event;
  }
  void add_wake(std::string_view record, const Origin& origin, EventWriter& out) const {
    add_about_task(record, origin, out).detail = order_.u32(record.data() + to_cpu_);
  }
  void add_mark(std::string_view record, const Origin& origin, EventWriter& out) const;
  void decode_rare(std::string_view record, const Origin& origin, EventWriter& out) const;
  void find_fields(const EventFormat& format);
  [[noreturn]] void fail_short(std::string_view record) const;

  std::optional<TracepointRole> role_;
  bool marked_ = false;
  ByteOrder order_;
  NameTable* names_;
  EventType* type_;
  std::uint32_t type_index_;
  std::uint32_t size_ = common_size;  // Of the fixed fields.
  // Offsets of 32-bit fields; 0 if absent.
  std::uint32_t tid_ = 0;
  std::uint32_t prio_ = 0;
  std::uint32_t current_tid_ = 0;
  std::uint32_t current_prio_ = 0;
  std::uint32_t state_ = 0;
  std::uint32_t from_cpu_ = 0;
  std::uint32_t to_cpu_ = 0;
  std::uint32_t success_ = 0;
  std::uint32_t vector_ = 0;
  Text name_;
  Text current_name_;
  StateTable states_;
};

}  // namespace timehist
