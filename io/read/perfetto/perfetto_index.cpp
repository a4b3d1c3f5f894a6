#include "io/read/perfetto/perfetto_index.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "core/order/event_writer.h"
#include "io/read/bytes/unpacker.h"
#include "io/read/perfetto/message.h"

namespace timehist {
namespace {

namespace pb = perfetto;

constexpr std::size_t most_lanes = 1 << 16;

// It lasts until the next call. Nothing at the end.
std::optional<std::string_view> next_packet(InputBuffer& buffer) {
  constexpr std::size_t longest_head = 1 + protozero::max_varint_length;
  if (!buffer.need(1)) return std::nullopt;
  if (buffer.data().front() != '\n') throw Error("a packet has no header");
  buffer.need(longest_head);
  const char* at = buffer.data().data() + 1;
  std::uint64_t size = 0;
  try {
    size = protozero::decode_varint(&at, buffer.data().data() + buffer.data().size());
  } catch (const protozero::end_of_buffer_exception&) {
    throw CutShort("it stops in a packet");
  }
  buffer.consume(static_cast<std::size_t>(at - buffer.data().data()));
  if (!buffer.need(size)) throw CutShort("it stops in a packet");
  const std::string_view packet = buffer.data().substr(0, size);
  buffer.consume(size);
  return packet;
}

class Indexer {
 public:
  Indexer(PerfettoIndex& index, NameTable& names) : index_(index), names_(names) {}

  void read(const File& file);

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

  // `offset` is that of the packet in the file, unless it was compressed.
  void read_packet(std::string_view packet, std::optional<std::uint64_t> offset);
  void read_compressed(std::string_view packed, Packing packing);
  void read_bundle(std::string_view bundle, std::uint64_t sequence_id, std::optional<std::uint64_t> offset);
  std::uint32_t lane_of(std::uint64_t cpu, std::uint64_t sequence_id);
  void read_clock(const ProtoFields& bundle);
  void read_tree(std::string_view tree, std::uint64_t time);
  void describe(PerfettoIndex::Thread thread);
  void read_symbols(std::string_view interned, const Sequence& sequence);
  void read_snapshot(std::string_view snapshot);
  void read_system(std::string_view system);
  void read_stats(std::string_view stats);
  void finish();

  PerfettoIndex& index_;
  NameTable& names_;
  std::map<std::uint64_t, Sequence> sequences_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> lane_ids_;  // By CPU and sequence.
  std::vector<LaneState> lanes_;
  tsl::robin_map<Tid, std::size_t> descriptions_;  // The latest of each tid.
  std::optional<std::uint64_t> machine_;
  std::uint32_t symbol_tables_ = 0;
  bool overwritten_ = false;
};

void Indexer::read(const File& file) {
  InputBuffer buffer(file.stream());
  std::uint64_t start = 0;
  try {
    for (; const auto packet = next_packet(buffer); start = buffer.position())
      read_packet(*packet, buffer.position() - packet->size());
  } catch (const CutShort& error) {
    index_.cut = fmt::format("{} at byte {}", error.what(), start);
  } catch (const Error& error) {
    index_.damage = fmt::format("{} at byte {}", error.what(), start);
  } catch (const protozero::exception&) {
    index_.damage = fmt::format("a packet is damaged at byte {}", start);
  }
  finish();
}

void Indexer::read_packet(std::string_view packet, std::optional<std::uint64_t> offset) {
  using enum pb::TracePacket;
  std::uint64_t time = 0;
  std::uint64_t sequence_id = 0;
  std::uint64_t machine = 0;
  bool cleared = false;
  bool dropped = false;
  std::string_view interned;
  pb::TracePacket kind{};
  std::string_view body;
  for_each_field<pb::TracePacket>(packet, [&](pb::TracePacket field, const ProtoValue& value) {
    switch (field) {
      case Timestamp: time = value.number; break;
      case TrustedPacketSequenceId: sequence_id = value.number; break;
      case MachineId: machine = value.number; break;
      case SequenceFlags: cleared |= (value.number & pb::incremental_state_cleared) != 0; break;
      case IncrementalStateCleared: cleared |= value.number != 0; break;
      case PreviousPacketDropped: dropped = value.number != 0; break;
      case InternedData: interned = value.bytes; break;
      case FtraceEvents:
      case ProcessTree:
      case ClockSnapshot:
      case SystemInfo:
      case TraceStats:
      case ZstdCompressedPackets:
      case CompressedPackets: std::tie(kind, body) = std::pair(field, value.bytes); break;
      default: break;
    }
  });
  if (kind == CompressedPackets || kind == ZstdCompressedPackets) {
    if (!offset) throw Error("a compressed packet holds another");
    return read_compressed(body, kind == CompressedPackets ? Packing::Gzip : Packing::Zstd);
  }
  if (kind == FtraceEvents && !machine_) machine_ = machine;
  if (machine != machine_.value_or(0)) {
    index_.has_other_machines |= kind == FtraceEvents;
    return;
  }
  if (kind == FtraceEvents && sequences_.try_emplace(sequence_id).second) cleared = true;
  if (const auto found = sequences_.find(sequence_id); found != sequences_.end()) {
    Sequence& sequence = found->second;
    if (cleared) sequence.symbols = ++symbol_tables_;
    if (dropped) ++sequence.drops;
    read_symbols(interned, sequence);
  }
  if (body.empty()) return;
  if (kind == FtraceEvents)
    read_bundle(body, sequence_id, offset ? std::optional(*offset + (body.data() - packet.data())) : std::nullopt);
  if (kind == ProcessTree) read_tree(body, time);
  if (kind == ClockSnapshot && !index_.wall_clock) read_snapshot(body);
  if (kind == SystemInfo) read_system(body);
  if (kind == TraceStats) read_stats(body);
}

void Indexer::read_compressed(std::string_view packed, Packing packing) {
  index_.is_compressed = true;
  InputBuffer buffer(unpacked_stream(InputBuffer(std::make_shared<ViewStream>(packed)), packing));
  try {
    while (const auto packet = next_packet(buffer)) {
      if (buffer.position() > max_section_size)
        throw Error(fmt::format("a compressed packet is over the limit of {} MiB", max_section_size >> 20));
      read_packet(*packet, std::nullopt);
    }
  } catch (const CutShort&) {  // The file itself goes on.
    throw Error("a compressed packet is damaged");
  }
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

void Indexer::read_bundle(std::string_view bundle, std::uint64_t sequence_id, std::optional<std::uint64_t> offset) {
  using Tag = pb::FtraceEventBundle;
  constexpr std::uint64_t none = ~std::uint64_t{0};
  ProtoFields fields;
  std::uint64_t earliest = none;
  bool has_switches = false;
  for_each_field<Tag>(bundle, [&](Tag field, const ProtoValue& value) {
    if (field != Tag::Event) return fields.set(static_cast<std::uint32_t>(field), value);
    const EventEnvelope event(value.bytes);
    if (event.is_event()) earliest = std::min(earliest, event.time);
    has_switches |= event.kind == pb::FtraceEvent::SchedSwitch;
    index_.has_wakeup_new |= event.kind == pb::FtraceEvent::SchedWakeupNew;
    index_.has_contexts |= event.flags >= 0;
  });
  const ProtoFields compact(fields.bytes(Tag::CompactSched));
  for (const auto column : {pb::CompactSched::SwitchTimestamp, pb::CompactSched::WakingTimestamp}) {
    if (compact.bytes(column).empty()) continue;
    earliest = std::min(earliest, PackedColumn(compact.bytes(column)).next());
    has_switches |= column == pb::CompactSched::SwitchTimestamp;
    index_.is_compact = true;
  }
  index_.has_contexts |= compact.has(pb::CompactSched::WakingCommonFlags);

  if (index_.bundle_bytes == 0) read_clock(fields);
  const std::uint32_t id = lane_of(fields.number(Tag::Cpu), sequence_id);
  const Sequence& sequence = sequences_[sequence_id];
  LaneState& lane = lanes_[id];
  // A dropped packet may have been of any CPU.
  lane.lost |= fields.number(Tag::LostEvents) != 0 || lane.drops != sequence.drops;
  lane.drops = sequence.drops;
  if (earliest == none) return;

  const BundlePlace place{.earliest = checked_time(earliest + index_.clock_shift),
                          .offset = offset ? *offset : index_.bundles.keep_copy(bundle),
                          .size = static_cast<std::uint32_t>(bundle.size()),
                          .lane = id,
                          .symbols = sequence.symbols,
                          .is_copy = !offset,
                          .loss_before = lane.lost && lane.last};
  index_.bundle_bytes += bundle.size();
  index_.lanes[id].has_switches |= has_switches;
  if (lane.last) {
    lane.last->loss_after = lane.lost;
    index_.bundles.add(*lane.last);
  } else {
    // The last event that was read before this bundle, and so is missing. It is 0 if there was none.
    const std::uint64_t missing =
        std::max(fields.number(Tag::PreviousBundleEndTimestamp), fields.number(Tag::LastReadEventTimestamp));
    if (lane.lost || missing != 0)
      index_.lanes[id].valid_from =
          lane.lost ? place.earliest : checked_time(std::min(missing, earliest) + index_.clock_shift);
    if (!fields.has(Tag::PreviousBundleEndTimestamp) && !fields.has(Tag::LastReadEventTimestamp))
      lane.first = place.earliest;
  }
  lane.last = place;
  lane.lost = false;
}

// Perfetto shows another clock's times as boot times. One shift for the whole trace keeps every duration as recorded.
void Indexer::read_clock(const ProtoFields& bundle) {
  using Tag = pb::FtraceEventBundle;
  static constexpr std::array<std::string_view, 5> clocks{"boot", "", "global", "local", "mono_raw"};
  const std::uint64_t clock = bundle.number(Tag::FtraceClock);
  if (clock != 0 && bundle.has(Tag::BootTimestamp) && bundle.has(Tag::FtraceTimestamp)) {
    index_.clock_shift = bundle.number(Tag::BootTimestamp) - bundle.number(Tag::FtraceTimestamp);
  } else {
    index_.clock = clock < clocks.size() ? clocks[clock] : "";
  }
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
      describe({from, pid, pid, fields.tid(pb::Process::Ppid), {}, names_.intern(program.substr(0, longest_program))});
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
  std::optional<Nanos> boot;
  for_each_field<pb::ClockSnapshot>(snapshot, [&](pb::ClockSnapshot field, const ProtoValue& value) {
    if (field != pb::ClockSnapshot::Clocks) return;
    const ProtoFields clock(value.bytes);
    const std::uint64_t time = clock.number(pb::Clock::Timestamp);
    if (time > EventWriter::latest_time) return;
    if (clock.number(pb::Clock::ClockId) == pb::realtime_clock) wall = static_cast<Nanos>(time);
    if (clock.number(pb::Clock::ClockId) == pb::boottime_clock) boot = static_cast<Nanos>(time);
  });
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
    if (field == pb::TraceStats::BufferStats)
      overwritten_ |= ProtoFields(value.bytes).number(pb::BufferStats::ChunksOverwritten) != 0;
  });
}

void Indexer::finish() {
  const bool ends_early = !index_.cut.empty() || !index_.damage.empty();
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
  Indexer(index, names).read(file);
  return index;
}

}  // namespace timehist
