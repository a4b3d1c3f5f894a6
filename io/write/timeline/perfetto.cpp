#include "io/write/timeline/perfetto.h"

#include <protozero/pbf_builder.hpp>
#include <utility>

#include "io/write/name_forms.h"
#include "io/write/timeline/labels.h"
#include "io/write/timeline/perfetto_fields.h"
#include "io/write/units.h"

namespace timehist {
namespace {

namespace pb = perfetto;
template <typename Message>
using Builder = protozero::pbf_builder<Message>;

constexpr std::size_t bundle_size = 16 << 10;
constexpr std::size_t longest_event = 160;

// Events are nearly the whole file, and protozero's builder, which appends byte by byte, would take most of the time.
// No message in an event reaches 128 bytes, so each length is one byte, and can be filled in afterwards.
class EventBytes {
 public:
  explicit EventBytes(char* at) : at_(at) {}

  template <typename Field>
  void number(Field field, std::int64_t value) {
    key(field, protozero::pbf_wire_type::varint);
    varint(static_cast<std::uint64_t>(value));
  }
  template <typename Field>
  void priority(Field field, Prio prio) {
    if (prio != no_prio) number(field, prio);
  }
  template <typename Field>
  void text(Field field, std::string_view text) {
    char* start = open(field);
    at_ += text.copy(at_, text.size());
    close(start);
  }
  template <typename Field>
  char* open(Field field) {
    key(field, protozero::pbf_wire_type::length_delimited);
    return ++at_;
  }
  void close(char* start) const { start[-1] = static_cast<char>(at_ - start); }
  char* end() const { return at_; }

 private:
  template <typename Field>
  void key(Field field, protozero::pbf_wire_type type) {
    varint(static_cast<std::uint32_t>(field) << 3 | static_cast<std::uint32_t>(type));
  }
  void varint(std::uint64_t value) { at_ += protozero::add_varint_to_buffer(at_, value); }

  char* at_;
};

// Perfetto reads a trace that names no kernel with the bits of Linux 4.4.
int perfetto_state(const Slice& slice) {
  if (slice.task.is_idle()) return 0;
  switch (static_cast<char>(slice.state)) {
    case 'R': return 0;
    case 'S': return 0x1;
    case 'D': return 0x2;
    case 'T': return 0x4;
    case 't': return 0x8;
    case 'X': return 0x10;
    case 'Z': return 0x20;
    case 'P': return 0x200;
    case 'I': return 0x402;
    case '+': return 0x800;
    default: return 0x1;  // Any other letter is a kind of sleep.
  }
}

int perfetto_flags(const Wakeup& wakeup) {
  if (wakeup.context == Context::SoftIrq) return pb::in_soft_irq;
  return wakeup.waker.cause == WakeCause::Task ? 0 : pb::in_hard_irq;
}

// Calls fill(packet) for a new packet at the end of `packets`.
template <typename Function>
void add_packet(std::string& packets, Nanos time, Function&& fill) {
  Builder<pb::Trace> trace(packets);
  Builder<pb::TracePacket> packet(trace, pb::Trace::Packet);
  if (known(time)) packet.add_int64(pb::TracePacket::Timestamp, time);
  packet.add_uint32(pb::TracePacket::TrustedPacketSequenceId, 1);
  fill(packet);
}

}  // namespace

PerfettoWriter::PerfettoWriter(Filter& filter, const NameTable& names, OutputFile& file)
    : filter_(filter),
      names_(names),
      file_(file),
      selects_(filter.criteria().by_task() || filter.criteria().by_length()) {}

void PerfettoWriter::consume(const RecordBatch& batch) {
  batch.visit(*this);
  write_if_full();
}

void PerfettoWriter::write_if_full() {
  if (packets_.size() < 256 << 10) return;
  file_.write(packets_);
  packets_.clear();
}

PerfettoWriter::Cpu& PerfettoWriter::open_cpu(CpuId id) {
  if (id >= cpus_.size()) cpus_.resize(id + 1);
  Cpu& cpu = cpus_[id];
  if (cpu.last_before_window) [[unlikely]]
    add_switch(cpu, *std::exchange(cpu.last_before_window, {}));
  return cpu;
}

char* PerfettoWriter::begin_event(Cpu& cpu, CpuId id) {
  if (cpu.size + longest_event > cpu.events.size()) [[unlikely]] {
    flush_bundle(cpu, id);
    cpu.events.resize(bundle_size);
  }
  return &cpu.events[cpu.size];
}

std::string_view PerfettoWriter::comm_of(const TaskRef& task) const {
  return names_[task.name].substr(0, NameTable::comm_size);
}

void PerfettoWriter::on(const Slice& slice) {
  filter_.shows(slice);  // Which notes whether the filters match anything.
  const Interval window = filter_.window();
  if (!filter_.selects(slice.cpu) || slice.begin > window.end) return;
  if (slice.end < window.begin) {
    if (slice.cpu >= cpus_.size()) cpus_.resize(slice.cpu + 1);
    if (slice.is_row()) cpus_[slice.cpu].last_before_window = slice;
    return;
  }
  Cpu& cpu = open_cpu(slice.cpu);
  if (slice.start == Start::Unknown && slice.end > slice.begin) [[unlikely]]
    add_cpu_span(slice.cpu, false, slice.interval(), "not known who ran");
  if (slice.is_row()) add_switch(cpu, slice);
}

void PerfettoWriter::add_switch(Cpu& cpu, const Slice& slice) {
  EventBytes bytes(begin_event(cpu, slice.cpu));
  char* event = bytes.open(pb::FtraceEventBundle::Event);
  bytes.number(pb::FtraceEvent::Timestamp, slice.end);
  bytes.number(pb::FtraceEvent::Pid, static_cast<std::uint32_t>(slice.task.tid));
  char* fields = bytes.open(pb::FtraceEvent::SchedSwitch);
  bytes.text(pb::SchedSwitch::PrevComm, comm_of(slice.task));
  bytes.number(pb::SchedSwitch::PrevPid, slice.task.tid);
  bytes.priority(pb::SchedSwitch::PrevPrio, slice.prio);
  bytes.number(pb::SchedSwitch::PrevState, perfetto_state(slice));
  bytes.text(pb::SchedSwitch::NextComm, comm_of(slice.next));
  bytes.number(pb::SchedSwitch::NextPid, slice.next.tid);
  bytes.priority(pb::SchedSwitch::NextPrio, slice.next_prio);
  bytes.close(fields);
  bytes.close(event);
  cpu.size = bytes.end() - cpu.events.data();
}

void PerfettoWriter::on(const Wakeup& wakeup) {
  const CpuId id = wakeup.waker.cpu;
  if (!filter_.window().contains(wakeup.time)) return;
  Cpu& cpu = open_cpu(id);
  EventBytes bytes(begin_event(cpu, id));
  char* event = bytes.open(pb::FtraceEventBundle::Event);
  bytes.number(pb::FtraceEvent::Timestamp, wakeup.time);
  bytes.number(pb::FtraceEvent::Pid, std::max(wakeup.waker.task.tid, idle_tid));
  if (!wakeup.waker.presumed) bytes.number(pb::FtraceEvent::CommonFlags, perfetto_flags(wakeup));
  char* fields = bytes.open(pb::FtraceEvent::SchedWaking);
  bytes.text(pb::SchedWaking::Comm, comm_of(wakeup.task));
  bytes.number(pb::SchedWaking::Pid, wakeup.task.tid);
  bytes.priority(pb::SchedWaking::Prio, wakeup.prio);
  if (wakeup.target != no_cpu) bytes.number(pb::SchedWaking::TargetCpu, wakeup.target);
  bytes.close(fields);
  bytes.close(event);
  cpu.size = bytes.end() - cpu.events.data();
}

void PerfettoWriter::on(const Wait& wait) {
  if (!selects_ || !filter_.shows_delay(wait)) return;
  const std::uint64_t track = 2 * max_cpus + index_of(wait.task.id);
  if (track >= tracks_.size() || !tracks_[track]) add_track(track, "Delays of " + lane_label(wait.task, names_));
  add_span(track, {wait.ready, wait.end}, wait.open ? "still waiting when the trace ended" : "waiting for a CPU");
}

void PerfettoWriter::on(const Gap& gap) {
  if (!filter_.selects(gap.cpu) || !filter_.window().overlaps({gap.begin, gap.end})) return;
  Cpu& cpu = open_cpu(gap.cpu);
  flush_bundle(cpu, gap.cpu);
  cpu.lost = true;
  add_cpu_span(gap.cpu, true, {gap.begin, gap.end},
               gap.count > 0 ? counted(gap.count, "event") + " lost" : "events lost");
}

void PerfettoWriter::flush_bundle(Cpu& cpu, CpuId id) {
  if (cpu.size == 0) return;
  add_packet(packets_, unknown, [&](Builder<pb::TracePacket>& packet) {
    Builder<pb::FtraceEventBundle> bundle(packet, pb::TracePacket::FtraceEvents);
    bundle.add_uint32(pb::FtraceEventBundle::Cpu, id);
    if (std::exchange(cpu.lost, false)) bundle.add_bool(pb::FtraceEventBundle::LostEvents, true);
    packets_.append(cpu.events, 0, std::exchange(cpu.size, 0));
  });
}

void PerfettoWriter::add_track(std::uint64_t track, const std::string& name) {
  tracks_.resize(std::max<std::size_t>(tracks_.size(), track + 1));
  tracks_[track] = true;
  add_packet(packets_, unknown, [&](Builder<pb::TracePacket>& packet) {
    Builder<pb::TrackDescriptor> descriptor(packet, pb::TracePacket::TrackDescriptor);
    descriptor.add_uint64(pb::TrackDescriptor::Uuid, track);
    descriptor.add_string(pb::TrackDescriptor::Name, name);
  });
}

void PerfettoWriter::add_span(std::uint64_t track, Interval interval, const std::string& name) {
  for (const bool begins : {true, false}) {
    add_packet(packets_, begins ? interval.begin : interval.end, [&](Builder<pb::TracePacket>& packet) {
      Builder<pb::TrackEvent> event(packet, pb::TracePacket::TrackEvent);
      event.add_enum(pb::TrackEvent::Type, begins ? pb::slice_begin : pb::slice_end);
      event.add_uint64(pb::TrackEvent::TrackUuid, track);
      if (begins) event.add_string(pb::TrackEvent::Name, name);
    });
  }
}

void PerfettoWriter::add_cpu_span(CpuId cpu, bool lost, Interval interval, const std::string& name) {
  const std::uint64_t track = 1 + 2 * cpu + (lost ? 1 : 0);
  if (track >= tracks_.size() || !tracks_[track])
    add_track(track, (lost ? "Lost events on " : "No data for ") + lane_label(cpu));
  add_span(track, interval, name);
}

// Each thread has a packet of its own, stamped with its birth, since a tid may be reused.
void PerfettoWriter::add_process_tree(const Outcome& outcome) {
  outcome.tasks.for_each([&](const Task& task) {
    const bool lives = outcome.window.overlaps({task.born, known(task.died) ? task.died : end_of_time});
    if (task.ref.is_idle() || task.ref.pid == no_tid || !lives) return;
    const std::string name = valid_utf8(names_[task.ref.name]);
    add_packet(packets_, std::max(task.born, outcome.window.begin), [&](Builder<pb::TracePacket>& packet) {
      Builder<pb::ProcessTree> tree(packet, pb::TracePacket::ProcessTree);
      if (task.ref.pid == task.ref.tid) {
        Builder<pb::Process> process(tree, pb::ProcessTree::Processes);
        process.add_int32(pb::Process::Pid, task.ref.pid);
        if (const Tid parent = outcome.tasks[task.parent].ref.pid; parent > 0)
          process.add_int32(pb::Process::Ppid, parent);
        process.add_string(pb::Process::Cmdline, name);
      }
      Builder<pb::Thread> thread(tree, pb::ProcessTree::Threads);
      thread.add_int32(pb::Thread::Tid, task.ref.tid);
      thread.add_string(pb::Thread::Name, name);
      thread.add_int32(pb::Thread::Tgid, task.ref.pid);
    });
    write_if_full();
  });
}

void PerfettoWriter::finish(const Outcome& outcome) {
  for (std::size_t id = 0; id < cpus_.size(); ++id) flush_bundle(cpus_[id], static_cast<CpuId>(id));
  add_process_tree(outcome);
  file_.write(packets_);
}

}  // namespace timehist
