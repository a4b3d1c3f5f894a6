#include "io/read/perfetto/perfetto_index.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/order/event_writer.h"
#include "io/read/perfetto/message.h"
#include "io/read/perfetto/packets.h"

namespace timehist {
namespace {

namespace pb = perfetto;

constexpr std::size_t most_lanes = 1 << 16;

class Indexer {
 public:
  Indexer(PerfettoIndex& index, NameTable& names, std::uint64_t machine)
      : index_(index), names_(names), machine_(machine) {}

  void read(const File& file);
  std::optional<std::uint64_t> other_machine() const { return other_machine_; }  // The first with ftrace events.

 private:
  // The packets of one writer.
  struct Sequence {
    std::uint32_t symbols = 0;
    std::uint64_t drops = 0;  // How often some of its packets were lost.
  };
  struct LaneState {
    std::optional<BundlePlace> last;  // Held until it is known whether a loss follows.
    Nanos first = unknown;
    std::uint64_t drops = 0;
    bool lost = false;
  };

  void read_packet(const Packet& packet);
  void read_bundle(const Packet& packet);
  std::uint32_t lane_of(std::uint64_t cpu, std::uint64_t sequence_id);
  void read_clock(const BundleSummary& bundle);
  void read_tree(std::string_view tree, std::uint64_t time);
  void describe(PerfettoIndex::Thread thread);
  void read_symbols(std::string_view interned, const Sequence& sequence);
  void read_snapshot(std::string_view snapshot);
  void read_system(std::string_view system);
  void read_stats(std::string_view stats);
  void finish();

  PerfettoIndex& index_;
  NameTable& names_;
  std::uint64_t machine_;
  std::map<std::uint64_t, Sequence> sequences_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> lane_ids_;  // By CPU and sequence.
  std::vector<LaneState> lanes_;
  tsl::robin_map<Tid, std::size_t> descriptions_;  // The latest of each tid.
  std::optional<std::uint64_t> other_machine_;
  std::optional<std::uint64_t> raw_clock_shift_;
  std::uint32_t symbol_tables_ = 0;
  bool overwritten_ = false;
  bool discarded_ = false;  // A buffer filled up, and took no more.
};

void Indexer::read(const File& file) {
  std::uint64_t start = 0;
  try {
    for_each_packet(file, start, [this](const Packet& packet) { read_packet(packet); });
  } catch (const CutShort& error) {
    index_.cut = fmt::format("{} at byte {}", error.what(), start);
  } catch (const Error& error) {
    index_.damage = fmt::format("{} at byte {}", error.what(), start);
  } catch (const protozero::exception&) {
    index_.damage = fmt::format("a packet is damaged at byte {}", start);
  }
  finish();
}

void Indexer::read_packet(const Packet& packet) {
  using enum pb::TracePacket;
  if (packet.kind == TraceStats) read_stats(packet.body);  // All machines share the host's buffers.
  if (packet.machine != machine_) {
    if (packet.kind == FtraceEvents && !other_machine_) other_machine_ = packet.machine;
    return;
  }
  const bool is_new = packet.kind == FtraceEvents && sequences_.try_emplace(packet.sequence).second;
  if (const auto found = sequences_.find(packet.sequence); found != sequences_.end()) {
    Sequence& sequence = found->second;
    if (is_new || packet.clears_state) sequence.symbols = ++symbol_tables_;
    if (packet.follows_drop) ++sequence.drops;
    read_symbols(packet.interned, sequence);
  }
  if (packet.body.empty()) return;
  index_.is_compressed |= !packet.body_offset;
  if (packet.kind == FtraceEvents) read_bundle(packet);
  if (packet.kind == ProcessTree) read_tree(packet.body, packet.time);
  if (packet.kind == ClockSnapshot && !index_.wall_clock) read_snapshot(packet.body);
  if (packet.kind == SystemInfo) read_system(packet.body);
}

std::uint32_t Indexer::lane_of(std::uint64_t cpu, std::uint64_t sequence_id) {
  if (const auto found = lane_ids_.find({cpu, sequence_id}); found != lane_ids_.end()) return found->second;
  if (cpu >= max_cpus) throw Error(fmt::format("an event is on CPU {}, and the limit is {} CPUs", cpu, max_cpus));
  if (lanes_.size() == most_lanes) throw Error(fmt::format("it is over the limit of {} CPU buffers", most_lanes));
  index_.lanes.push_back({static_cast<CpuId>(cpu)});
  index_.cpu_count = std::max<std::size_t>(index_.cpu_count, cpu + 1);
  lanes_.push_back({.drops = sequences_[sequence_id].drops});
  return lane_ids_[{cpu, sequence_id}] = static_cast<std::uint32_t>(lanes_.size() - 1);
}

void Indexer::read_bundle(const Packet& packet) {
  const BundleSummary& bundle = packet.bundle;
  index_.has_wakeup_new |= bundle.has_wakeup_new;
  index_.has_contexts |= bundle.has_contexts;
  index_.is_compact |= bundle.is_compact;
  if (index_.bundle_bytes == 0) read_clock(bundle);
  const std::uint32_t id = lane_of(bundle.cpu, packet.sequence);
  const Sequence& sequence = sequences_[packet.sequence];
  LaneState& lane = lanes_[id];
  // A dropped packet may have been of any CPU.
  lane.lost |= bundle.loss_before || lane.drops != sequence.drops || (bundle.loss_inside && !bundle.earliest);
  lane.drops = sequence.drops;
  if (!bundle.earliest) return;

  const BundlePlace place{.earliest = checked_time(*bundle.earliest + index_.clock_shift),
                          .offset = packet.body_offset ? *packet.body_offset : index_.bundles.keep_copy(packet.body),
                          .size = static_cast<std::uint32_t>(packet.body.size()),
                          .lane = id,
                          .symbols = sequence.symbols,
                          .is_copy = !packet.body_offset,
                          .loss_before = lane.lost && lane.last,
                          .loss_inside = bundle.loss_inside};
  index_.bundle_bytes += packet.body.size();
  index_.lanes[id].has_switches |= bundle.has_switches;
  if (lane.last) {
    lane.last->loss_after = lane.lost;
    index_.bundles.add(*lane.last);
  } else {
    const std::uint64_t missing = std::min(bundle.previous_end.value_or(0), *bundle.earliest);
    if (lane.lost || missing != 0)
      index_.lanes[id].valid_from = lane.lost ? place.earliest : checked_time(missing + index_.clock_shift);
    if (!bundle.previous_end) lane.first = place.earliest;
  }
  lane.last = place;
  lane.lost = bundle.loss_inside;
}

// Perfetto shows another clock's times as boot times. One shift for the whole trace keeps every duration as recorded.
void Indexer::read_clock(const BundleSummary& bundle) {
  static constexpr std::array<std::string_view, 5> clocks{"boot", "", "global", "local", "mono_raw"};
  const std::string_view clock = bundle.clock < clocks.size() ? clocks[bundle.clock] : "";
  const auto shift = !bundle.clock_shift && clock == "mono_raw" ? raw_clock_shift_ : bundle.clock_shift;
  index_.clock = shift ? "boot" : clock;
  index_.clock_shift = shift.value_or(0);
}

void Indexer::read_tree(std::string_view tree, std::uint64_t time) {
  const Nanos from = checked_time(time);
  for_each_field<pb::ProcessTree>(tree, [&](pb::ProcessTree field, const ProtoValue& value) {
    const ProtoFields fields(field == pb::ProcessTree::Processes || field == pb::ProcessTree::Threads ? value.bytes
                                                                                                      : "");
    if (field == pb::ProcessTree::Threads) {
      const Tid tid = fields.tid(pb::Thread::Tid);
      const Tid pid = fields.tid(pb::Thread::Tgid);
      const NameId name = names_.intern(fields.bytes(pb::Thread::Name).substr(0, max_comm_length));
      describe({from, tid, pid, tid == pid ? no_tid : pid, name});
    } else if (field == pb::ProcessTree::Processes) {
      constexpr std::size_t longest_program = 128;
      std::string_view program;
      for_each_field<pb::Process>(value.bytes, [&](pb::Process part, const ProtoValue& word) {
        if (part == pb::Process::Cmdline && program.empty()) program = word.bytes.substr(word.bytes.rfind('/') + 1);
      });
      const Tid pid = fields.tid(pb::Process::Pid);
      const Tid parent = fields.tid(pb::Process::Ppid);
      constexpr Tid kthreadd = 2;
      if (pid == kthreadd || parent == kthreadd) program = {};  // A kernel thread has its name there.
      describe({from, pid, pid, parent, {}, names_.intern(program.substr(0, longest_program))});
    }
  });
}

// Perfetto describes the same threads again and again, so only changes are kept.
void Indexer::describe(PerfettoIndex::Thread thread) {
  if (thread.tid == idle_tid) return;
  const auto found = descriptions_.find(thread.tid);
  if (found == descriptions_.end()) {
    thread.time = 0;
  } else if (PerfettoIndex::Thread& last = index_.threads[found->second]; last.pid == thread.pid) {
    const auto agrees = [](auto old, auto now, auto absent) { return old == absent || now == absent || old == now; };
    if (agrees(last.name, thread.name, NameId::None) && agrees(last.program, thread.program, NameId::None)) {
      last.name = std::max(last.name, thread.name);
      last.program = std::max(last.program, thread.program);
      if (last.parent <= idle_tid) last.parent = thread.parent;
      return;
    }
  }
  descriptions_[thread.tid] = index_.threads.size();
  index_.threads.push_back(thread);
}

void Indexer::read_symbols(std::string_view interned, const Sequence& sequence) {
  for_each_field<pb::InternedData>(interned, [&](pb::InternedData field, const ProtoValue& value) {
    if (field != pb::InternedData::KernelSymbols) return;
    const ProtoFields symbol(value.bytes);
    index_.symbols[{sequence.symbols, symbol.number(pb::InternedString::Iid)}] =
        names_.intern(symbol.bytes(pb::InternedString::Str));
  });
}

void Indexer::read_snapshot(std::string_view snapshot) {
  std::optional<Nanos> wall;
  std::optional<Nanos> raw;
  std::optional<Nanos> boot;
  for_each_field<pb::ClockSnapshot>(snapshot, [&](pb::ClockSnapshot field, const ProtoValue& value) {
    if (field != pb::ClockSnapshot::Clocks) return;
    const ProtoFields clock(value.bytes);
    const std::uint64_t time = clock.number(pb::Clock::Timestamp);
    if (time > EventWriter::latest_time) return;
    if (clock.number(pb::Clock::ClockId) == pb::realtime_clock) wall = static_cast<Nanos>(time);
    if (clock.number(pb::Clock::ClockId) == pb::monotonic_raw_clock) raw = static_cast<Nanos>(time);
    if (clock.number(pb::Clock::ClockId) == pb::boottime_clock) boot = static_cast<Nanos>(time);
  });
  if (raw && boot) raw_clock_shift_ = static_cast<std::uint64_t>(*boot - *raw);
  if (wall && boot) index_.wall_clock = WallClock{*wall - *boot};
}

void Indexer::read_system(std::string_view system) {
  const ProtoFields name(ProtoFields(system).bytes(pb::SystemInfo::Utsname));
  if (!name.has(pb::Utsname::Release)) return;
  index_.kernel = name.bytes(pb::Utsname::Release);
  index_.arch = name.bytes(pb::Utsname::Machine);
}

void Indexer::read_stats(std::string_view stats) {
  for_each_field<pb::TraceStats>(stats, [&](pb::TraceStats field, const ProtoValue& value) {
    if (field != pb::TraceStats::BufferStats) return;
    for_each_field<pb::BufferStats>(value.bytes, [&](pb::BufferStats kind, const ProtoValue& count) {
      overwritten_ |= kind == pb::BufferStats::ChunksOverwritten && count.number != 0;
      discarded_ |= kind == pb::BufferStats::ChunksDiscarded && count.number != 0;
    });
  });
}

void Indexer::finish() {
  const bool ends_early = discarded_ || !index_.cut.empty() || !index_.damage.empty();
  for (std::size_t id = 0; id < lanes_.size(); ++id) {
    LaneState& lane = lanes_[id];
    if (!lane.last) continue;
    // Before version 44, only the statistics tell that a ring buffer wrapped around.
    if (overwritten_) index_.lanes[id].valid_from = std::max(index_.lanes[id].valid_from, lane.first);
    lane.last->loss_after = lane.lost || ends_early;
    index_.bundles.add(*lane.last);
  }
  index_.bundles.finish();
  std::stable_sort(index_.threads.begin(), index_.threads.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
}

}  // namespace

void fail_time(std::uint64_t time) {
  throw Error(fmt::format("an event's time ({} ns) is beyond the limit of 50 days from the first event", time));
}

PerfettoIndex index_perfetto(const File& file, NameTable& names) {
  PerfettoIndex index;
  const auto read_machine = [&](std::uint64_t machine) {
    Indexer indexer(index = PerfettoIndex(), names, machine);
    indexer.read(file);
    return indexer.other_machine();
  };
  constexpr std::uint64_t host = 0;
  std::optional<std::uint64_t> other = read_machine(host);
  if (other && index.lanes.empty()) other = read_machine(*other);
  index.has_other_machines = other.has_value();
  return index;
}

}  // namespace timehist
