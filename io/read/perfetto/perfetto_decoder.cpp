#include "io/read/perfetto/perfetto_decoder.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/read/bytes/scanner.h"
#include "io/read/perfetto/event_schemas.h"

namespace timehist {
namespace {

namespace pb = perfetto;
using Form = BundleEvent::Form;

// Only the bit 0x40 has two meanings, dead until Linux 4.14 and parked since. The other values in use do not clash,
// which suits the 4.14 kernels that kept the old ones. Like Perfetto, take a trace that names no kernel for an old one.
// Before 4.2, 0x400 marks preemption, and since then it never comes alone.
StateTable states_of(std::string_view kernel) {
  Scanner text(kernel);
  std::pair<std::uint32_t, std::uint32_t> version;
  const bool is_new = text.take_number(version.first) && text.take(".") && text.take_number(version.second) &&
                      version >= std::pair(4U, 14U);
  return StateTable(is_new ? "SDTtXZPI+P?" : "SDTtXZxI+P");
}

void append_value(std::string_view name, const ProtoValue& value, std::string& text) {
  text.append(text.empty() ? "" : " ").append(name).append("=");
  text += value.has_bytes() ? value.bytes : fmt::format_int(static_cast<std::int64_t>(value.number)).c_str();
}

}  // namespace

PerfettoDecoder::PerfettoDecoder(const PerfettoIndex& index, ReadOptions options, NameTable& names, TraceInfo& info)
    : index_(index), options_(std::move(options)), names_(names), info_(info), states_(states_of(index.kernel)) {
  for (std::size_t id = 0; id < index.cpu_count; ++id) cpus_.push_back({static_cast<CpuId>(id), {}});
  std::vector<int> lanes(index.cpu_count);
  for (const PerfettoIndex::Lane& lane : index.lanes) has_shared_cpus_ |= ++lanes[lane.cpu] > 1;
}

[[gnu::flatten]] void PerfettoDecoder::decode(CpuId id, std::span<const BundleEvent> events, EventWriter& out) {
  Cpu& cpu = cpus_[id];
  for (const BundleEvent& event : events) {
    if (has_shared_cpus_ && repeats_other_lane(cpu, event)) continue;
    switch (event.form) {
      case Form::CompactSwitch: decode_compact_switch(cpu, event, out); break;
      case Form::CompactWaking: decode_compact_waking(cpu, event, out); break;
      case Form::Switch: decode_switch(cpu, event, out); break;
      case Form::Wake: decode_wake(cpu, event, out); break;
      case Form::Unread: decode_unread(cpu, event, out); break;
      case Form::LossBegins: begin_loss(id, event.time, out); break;
      case Form::LossEnds: end_loss(id, event.time, out); break;
    }
  }
}

// Two data sources may record the same tracepoint. Its events then come twice, at the same time.
bool PerfettoDecoder::repeats_other_lane(Cpu& cpu, const BundleEvent& event) {
  if (event.form == Form::LossBegins || event.form == Form::LossEnds) return false;
  if (std::exchange(cpu.instant, event.time) != event.time) {
    cpu.instant_lane = event.lane;
    cpu.instant_kinds = 0;
  }
  const std::uint64_t kind = std::uint64_t{1} << index_of(event.kind) % 64;
  if (event.lane != cpu.instant_lane) return (cpu.instant_kinds & kind) != 0;
  cpu.instant_kinds |= kind;
  return false;
}

[[gnu::noinline]] void PerfettoDecoder::begin_loss(CpuId cpu, Nanos time, EventWriter& out) {
  if (!std::exchange(cpus_[cpu].is_losing, true)) out.add(EventKind::GapBegin, cpu, time);
}

[[gnu::noinline]] void PerfettoDecoder::end_loss(CpuId id, Nanos time, EventWriter& out) {
  if (!cpus_[id].is_losing) return;
  out.add_side_record(EventKind::Lost, static_cast<std::uint64_t>(time)).cpu = id;
  cpus_[id] = {id, {}};
}

void PerfettoDecoder::describe(const PerfettoIndex::Thread& thread, EventWriter& out) {
  threads_[thread.tid] = thread;
  const auto add_record = [&](EventKind kind) -> Event& {
    Event& event = out.add_side_record(kind, static_cast<std::uint64_t>(thread.time));
    event.tid = thread.tid;
    event.current_pid = thread.pid;
    return event;
  };
  add_record(EventKind::Existed).current = thread.parent;
  if (thread.name != NameId::None) add_record(EventKind::Named).name = thread.name;
  if (thread.program != NameId::None && options_.facts && options_.fact_kinds[index_of(FactKind::Program)])
    set_fact(add_record(EventKind::Fact),
             {.kind = FactKind::Program, .id = static_cast<std::uint32_t>(thread.program)});
}

void PerfettoDecoder::decode_compact_switch(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  // Our own export may begin a CPU with a switch that only makes Perfetto accept the wake-ups after it. No kernel gives
  // idle that priority.
  if (!cpu.has_switched && event.tid == idle_tid && event.prio == 0) [[unlikely]]
    return;
  add_switch(cpu, event, {event.tid, event.name, event.prio}, event.detail, out);
}

void PerfettoDecoder::add_switch(Cpu& cpu, const BundleEvent& event, TaskFields next, std::uint32_t state,
                                 EventWriter& out) {
  const Kind& kind = kind_of(pb::FtraceEvent::SchedSwitch);
  const TaskFields& leaver = cpu.running;
  out.saw(cpu.id, static_cast<std::uint64_t>(event.time), leaver.tid);
  ++kind.type->count;
  if (kind.marked) [[unlikely]] {
    const char letter = static_cast<char>(state_of(state));
    text_.clear();
    if (leaver.tid != no_tid) text_ = fmt::format("prev_comm={} prev_pid={} ", names_[leaver.name], leaver.tid);
    if (leaver.prio != no_prio) text_ += fmt::format("prev_prio={} ", leaver.prio);
    text_ += fmt::format("prev_state={}{} ==> next_comm={} next_pid={} next_prio={}", letter == '+' ? "R" : "", letter,
                         names_[next.name], next.tid, next.prio);
    add_mark(kind, cpu, event, leaver.tid, out);
  }
  Event& added = out.add(EventKind::Switch, cpu.id, event.time);
  added.tid = next.tid;
  added.name = next.name;
  added.prio = next.prio;
  added.current = leaver.tid;
  added.current_name = leaver.name;
  added.current_prio = leaver.prio;
  added.state = state_of(state);
  cpu.running = next;
  cpu.has_switched = true;
  cpu.in_hard_irq = cpu.in_softirq = false;
}

TaskState PerfettoDecoder::state_of(std::uint32_t bits) const {
  constexpr std::uint32_t idle_before_linux_4_14 = 0x402;
  return bits == idle_before_linux_4_14 ? TaskState::Idle : states_(bits);
}

void PerfettoDecoder::decode_compact_waking(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  const Kind& kind = kind_of(pb::FtraceEvent::SchedWaking);
  out.saw(cpu.id, static_cast<std::uint64_t>(event.time), cpu.running.tid);
  ++kind.type->count;
  if (kind.marked) [[unlikely]] {
    text_ =
        fmt::format("comm={} pid={} prio={} target_cpu={}", names_[event.name], event.tid, event.prio, event.detail);
    add_mark(kind, cpu, event, cpu.running.tid, out);
  }
  add_wake(EventKind::Waking, cpu, event, cpu.running.tid, out);
}

void PerfettoDecoder::decode_switch(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  cpu.running = {event.running, event.running_name, event.running_prio};
  add_switch(cpu, event, {event.tid, event.name, event.prio}, event.detail, out);
}

void PerfettoDecoder::decode_wake(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  ++kind_of(event.kind).type->count;
  note_running(cpu, event, out);
  add_wake(event.kind == pb::FtraceEvent::SchedWaking ? EventKind::Waking : EventKind::Wakeup, cpu, event,
           event.running, out);
}

void PerfettoDecoder::add_wake(EventKind kind, const Cpu& cpu, const BundleEvent& event, Tid current,
                               EventWriter& out) {
  Event& added = add(kind, cpu, event, current, out);
  added.tid = event.tid;
  added.name = event.name;
  added.prio = event.prio;
  added.detail = event.detail;
}

void PerfettoDecoder::note_running(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  out.saw(cpu.id, static_cast<std::uint64_t>(event.time), event.running);
  if (!cpu.has_switched && cpu.running.tid != event.running) [[unlikely]] {
    const auto described = threads_.find(event.running);
    cpu.running = {event.running, described != threads_.end() ? described->second.name : NameId::None};
  }
}

void PerfettoDecoder::decode_unread(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  const std::string_view message(event.fields, event.detail);
  if (event.kind == pb::FtraceEvent::SchedSwitch) {
    using enum pb::SchedSwitch;
    fields_.read(message);
    cpu.running = {leaver_of(fields_.number(PrevPid)), comm_in(PrevComm), fields_.prio(PrevPrio)};
    return add_switch(cpu, event, {fields_.tid(NextPid), comm_in(NextComm), fields_.prio(NextPrio)},
                      static_cast<std::uint32_t>(fields_.number(PrevState)), out);
  }
  const bool is_generic = event.kind == pb::FtraceEvent::Generic;
  const Kind& kind = is_generic ? read_generic(message) : kind_of(event.kind);
  ++kind.type->count;
  // Converters, and our own export, put these two on any CPU.
  const bool is_renaming = event.kind == pb::FtraceEvent::TaskRename;
  if (!is_renaming && event.kind != pb::FtraceEvent::SchedProcessFree) note_running(cpu, event, out);
  const bool needs_text = kind.marked || !kind.facts.empty();
  const bool is_birth = event.kind == pb::FtraceEvent::TaskNewtask;
  if (!is_generic && (needs_text || kind.role || is_renaming || is_birth)) fields_.read(message);
  if (!is_generic && needs_text) print_fields(kind, event);
  if (kind.marked) add_mark(kind, cpu, event, event.running, out);
  if (!kind.facts.empty())
    kind.facts.from_text(text_, {event.time, cpu.id, event.running, context_of(cpu, event)}, out);
  if (kind.role) add_by_role(*kind.role, cpu, event, out);
  if (is_birth) add_birth(cpu, event, out);
  if (is_renaming) add_renaming(cpu, event, out);
}

void PerfettoDecoder::add_by_role(const TracepointRole& role, Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  if (role.interrupt != Context::Unknown) return add_interrupt(role, cpu, event, out);
  if (role.kind == EventKind::Switch) return;  // Perfetto never records one as a generic event.
  using Wake = pb::SchedWaking;
  const bool is_wakeup = role.kind == EventKind::Wakeup || role.kind == EventKind::WakeupNew;
  if (is_wakeup && fields_.has(Wake::Success) && fields_.number(Wake::Success) == 0) return;
  Event& added = add(role.kind, cpu, event, event.running, out);
  if (role.kind == EventKind::Exec) {
    added.tid = fields_.tid(pb::SchedProcessExec::OldPid);
  } else if (role.kind == EventKind::Fork) {
    added.tid = fields_.tid(pb::SchedProcessFork::ChildPid);
    added.name = comm_in(pb::SchedProcessFork::ChildComm);
  } else {
    added.tid = fields_.tid(Wake::Pid);
    added.name = comm_in(Wake::Comm);
    added.prio = fields_.prio(Wake::Prio);
    const auto cpu_in = [this](auto field) { return fields_.has(field) ? checked_cpu(fields_.number(field)) : no_cpu; };
    added.detail = role.kind == EventKind::Migrate
                       ? pack_move(cpu_in(pb::SchedMigrateTask::OrigCpu), cpu_in(pb::SchedMigrateTask::DestCpu))
                       : cpu_in(Wake::TargetCpu);
  }
}

void PerfettoDecoder::add_interrupt(const TracepointRole& role, Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  (role.interrupt == Context::HardIrq ? cpu.in_hard_irq : cpu.in_softirq) = role.kind == EventKind::IrqEntry;
  if (!options_.interrupts) return;
  Event& added = add(role.kind, cpu, event, event.running, out);
  added.context = role.interrupt;
  if (role.kind == EventKind::IrqExit) return;
  const auto vector = static_cast<std::uint32_t>(fields_.number(pb::SoftirqEntry::Vec));
  added.name = names_.intern(role.interrupt == Context::SoftIrq ? softirq_name(vector)
                             : role.interrupt_name.empty()      ? fields_.bytes(pb::IrqHandlerEntry::Name)
                                                                : role.interrupt_name);
}

[[gnu::noinline]] void PerfettoDecoder::add_birth(const Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  using enum pb::TaskNewtask;
  const Tid tid = fields_.tid(Pid);
  const auto parent = threads_.find(event.running);
  const Tid pid = (fields_.number(CloneFlags) & CLONE_THREAD) == 0 ? tid
                  : parent != threads_.end()                       ? parent->second.pid
                                                                   : no_tid;
  const NameId name = comm_in(Comm);
  if (pid != no_tid) threads_[tid] = {.tid = tid, .pid = pid, .name = name};
  for (const EventKind kind : {EventKind::Created, EventKind::Named}) {
    Event& record = add(kind, cpu, event, event.running, out);
    record.tid = tid;
    record.name = name;
    record.current_pid = pid;
  }
  // Android's usual settings leave out sched_wakeup_new, which the parent raises just after this. Perfetto too counts
  // the child as runnable from here.
  if (index_.has_wakeup_new) return;
  Event& wakeup = add(EventKind::WakeupNew, cpu, event, event.running, out);
  wakeup.tid = tid;
  wakeup.name = name;
  wakeup.detail = no_cpu;
}

[[gnu::noinline]] void PerfettoDecoder::add_renaming(Cpu& cpu, const BundleEvent& event, EventWriter& out) {
  Event& record = out.add(EventKind::Named, cpu.id, event.time);
  // Some kernels leave out the field.
  record.tid = fields_.has(pb::TaskRename::Pid) ? fields_.tid(pb::TaskRename::Pid) : event.running;
  record.name = comm_in(pb::TaskRename::NewComm);
  if (cpu.running.tid == record.tid) cpu.running.name = record.name;
}

[[gnu::noinline]] void PerfettoDecoder::add_mark(const Kind& kind, const Cpu& cpu, const BundleEvent& event,
                                                 Tid current, EventWriter& out) const {
  const std::uint32_t payload = out.store({kind.type_index, text_});
  add(EventKind::Mark, cpu, event, current, out).detail = payload;
}

Event& PerfettoDecoder::add(EventKind kind, const Cpu& cpu, const BundleEvent& event, Tid current, EventWriter& out) {
  Event& added = out.add(kind, cpu.id, event.time);
  added.current = current;
  added.context = context_of(cpu, event);
  return added;
}

Context PerfettoDecoder::context_of(const Cpu& cpu, const BundleEvent& event) {
  if (event.flags < 0) return cpu.in_hard_irq ? Context::HardIrq : cpu.in_softirq ? Context::SoftIrq : Context::Unknown;
  constexpr int in_nmi = 0x40;
  if ((event.flags & (pb::in_hard_irq | in_nmi)) != 0) return Context::HardIrq;
  return (event.flags & pb::in_soft_irq) != 0 ? Context::SoftIrq : Context::Task;
}

[[gnu::noinline]] void PerfettoDecoder::print_fields(const Kind& kind, const BundleEvent& event) {
  text_.clear();
  for (std::uint32_t field = 1; field < ProtoFields::capacity; ++field) {
    if (!fields_.has(field)) continue;
    const ProtoValue value = fields_[field];
    const std::string_view name = field <= kind.field_names.size() ? kind.field_names[field - 1] : "";
    if (name.empty()) {
      append_value(fmt::format("field_{}", field), value, text_);
    } else if (!name.starts_with('@')) {
      append_value(name, value, text_);
    } else if (const auto symbol = index_.symbols.find({event.symbols, value.number}); symbol != index_.symbols.end()) {
      append_value(name.substr(1), {0, names_[symbol->second]}, text_);
    } else {
      append_value(name.substr(1), {0, fmt::format("{:#x}", value.number)}, text_);
    }
  }
  if (text_.ends_with('\n')) text_.pop_back();
}

// A recorder that does not know an event writes its name and its fields' names with each.
[[gnu::noinline]] const PerfettoDecoder::Kind& PerfettoDecoder::read_generic(std::string_view message) {
  std::string_view name;
  if (!FieldsInOrder(message, message).take(pb::Generic::EventName, name))
    name = ProtoFields(message).bytes(pb::Generic::EventName);
  if (!last_generic_ || last_generic_->type->name != name) last_generic_ = &kind_named(name);
  const Kind& kind = *last_generic_;
  if (!kind.role && !kind.marked && kind.facts.empty()) return kind;
  fields_ = {};
  text_.clear();
  for_each_field<pb::Generic>(message, [&](pb::Generic part, const ProtoValue& content) {
    if (part != pb::Generic::Field) return;
    using enum pb::GenericField;
    const ProtoFields field(content.bytes);
    const ProtoValue value = field[field.has(StrValue) ? StrValue : field.has(IntValue) ? IntValue : UintValue];
    append_value(field.bytes(Name), value, text_);
    const auto place = std::find(kind.field_names.begin(), kind.field_names.end(), field.bytes(Name));
    if (place != kind.field_names.end())
      fields_.set(static_cast<std::uint32_t>(place - kind.field_names.begin()) + 1, value);
  });
  return kind;
}

const PerfettoDecoder::Kind& PerfettoDecoder::kind_of(pb::FtraceEvent id) {
  const std::size_t number = index_of(id);
  if (number < kinds_by_id_.size() && kinds_by_id_[number]) [[likely]]
    return *kinds_by_id_[number];
  return learn_kind(static_cast<std::uint32_t>(id));
}

[[gnu::noinline]] const PerfettoDecoder::Kind& PerfettoDecoder::learn_kind(std::uint32_t id) {
  const EventSchema* schema = find_schema(id);
  const Kind& kind = kind_named(schema ? std::string(schema->name) : fmt::format("event_{}", id));
  constexpr std::uint32_t most_ids = 1 << 17;
  if (id >= most_ids) return kind;
  if (id >= kinds_by_id_.size()) kinds_by_id_.resize(id + 1);
  return *(kinds_by_id_[id] = &kind);
}

const PerfettoDecoder::Kind& PerfettoDecoder::kind_named(std::string_view name) {
  constexpr std::size_t most_kinds = 1 << 14;
  constexpr std::size_t longest_name = 256;
  name = name.substr(0, longest_name);
  if (const auto found = kinds_.find(name); found != kinds_.end()) return found->second;
  if (kinds_.size() == most_kinds) throw Error(fmt::format("it is over the limit of {} kinds of event", most_kinds));
  const EventSchema* schema = find_schema(name);
  Kind& kind = kinds_[std::string(name)];
  kind.type_index = static_cast<std::uint32_t>(info_.types.size());
  kind.type = &info_.types.emplace_back();
  *kind.type = {std::string(schema ? schema->system : ""), std::string(name)};
  for (Scanner fields(schema ? schema->fields : ""); !fields.rest().empty(); fields.skip_blanks())
    kind.field_names.push_back(fields.take_word());
  kind.role = role_of(kind.type->name);
  kind.marked = kind.type->matches(options_.marks);
  kind.facts = FactDecoder(*kind.type, {}, options_, names_, fact_memory_);
  return kind;
}

}  // namespace timehist
