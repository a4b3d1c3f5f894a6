#include "io/read/perfetto/packets.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "io/base/stages.h"
#include "io/read/bytes/unpacker.h"
#include "io/read/perfetto/message.h"

namespace timehist {
namespace {

namespace pb = perfetto;
using PacketFunction = std::function<void(const Packet&)>;

[[gnu::flatten]] BundleSummary summary_of(std::string_view bundle) {
  using Tag = pb::FtraceEventBundle;
  constexpr std::uint64_t none = ~std::uint64_t{0};
  BundleSummary summary;
  ProtoFields fields;
  std::uint64_t earliest = none;
  const auto on_event = [&](const EventEnvelope& event) {
    earliest = std::min(earliest, event.time);
    summary.has_switches |= event.kind == pb::FtraceEvent::SchedSwitch;
    summary.has_wakeup_new |= event.kind == pb::FtraceEvent::SchedWakeupNew;
    summary.has_contexts |= event.flags >= 0;
  };
  walk_bundle(bundle, on_event,
              [&](Tag field, const ProtoValue& value) { fields.set(static_cast<std::uint32_t>(field), value); });
  const ProtoFields compact(fields.bytes(Tag::CompactSched));
  for (const auto column : {pb::CompactSched::SwitchTimestamp, pb::CompactSched::WakingTimestamp}) {
    if (compact.bytes(column).empty()) continue;
    earliest = std::min(earliest, PackedColumn(compact.bytes(column)).next());
    summary.has_switches |= column == pb::CompactSched::SwitchTimestamp;
    summary.is_compact = true;
  }
  summary.has_contexts |= compact.has(pb::CompactSched::WakingCommonFlags);
  summary.cpu = fields.number(Tag::Cpu);
  summary.clock = fields.number(Tag::FtraceClock);
  summary.loss_before = fields.number(Tag::LostEvents) != 0;
  summary.loss_inside = fields.has(Tag::Error);
  if (earliest != none) summary.earliest = earliest;
  for (const Tag field : {Tag::LastReadEventTimestamp, Tag::PreviousBundleEndTimestamp}) {
    if (fields.has(field)) summary.previous_end = fields.number(field);
  }
  if (summary.clock != 0 && fields.has(Tag::BootTimestamp) && fields.has(Tag::FtraceTimestamp))
    summary.clock_shift = fields.number(Tag::BootTimestamp) - fields.number(Tag::FtraceTimestamp);
  return summary;
}

// `offset` is that of the bytes in the file, unless they were compressed.
Packet packet_of(std::string_view bytes, std::uint64_t position, std::optional<std::uint64_t> offset) {
  using enum pb::TracePacket;
  Packet packet{position};
  for_each_field<pb::TracePacket>(bytes, [&](pb::TracePacket field, const ProtoValue& value) {
    switch (field) {
      case Timestamp: packet.time = value.number; break;
      case TrustedPacketSequenceId: packet.sequence = value.number; break;
      case MachineId: packet.machine = value.number; break;
      case SequenceFlags: packet.clears_state |= (value.number & pb::incremental_state_cleared) != 0; break;
      case IncrementalStateCleared: packet.clears_state |= value.number != 0; break;
      case PreviousPacketDropped: packet.follows_drop = value.number != 0; break;
      case InternedData: packet.interned = value.bytes; break;
      case FtraceEvents:
      case ProcessTree:
      case ClockSnapshot:
      case SystemInfo:
      case TraceStats:
      case ZstdCompressedPackets:
      case CompressedPackets: std::tie(packet.kind, packet.body) = std::pair(field, value.bytes); break;
      default: break;
    }
  });
  if (offset && !packet.body.empty()) packet.body_offset = *offset + (packet.body.data() - bytes.data());
  if (packet.kind == FtraceEvents) packet.bundle = summary_of(packet.body);
  return packet;
}

bool matters(const Packet& packet) {
  return packet.kind != pb::TracePacket{} || packet.clears_state || packet.follows_drop || !packet.interned.empty();
}

// Null for a packet that is not compressed.
std::unique_ptr<ByteStream> packets_within(const Packet& packet) {
  const bool is_zstd = packet.kind == pb::TracePacket::ZstdCompressedPackets;
  if (!is_zstd && packet.kind != pb::TracePacket::CompressedPackets) return nullptr;
  return unpacked_stream(InputBuffer(std::make_shared<ViewStream>(packet.body)),
                         is_zstd ? Packing::Zstd : Packing::Gzip);
}

struct PacketFrame {
  std::size_t head = 0;  // 0 if the data stops in it.
  std::uint64_t size = 0;

  explicit PacketFrame(std::string_view data) {
    if (data.empty()) return;
    if (data.front() != '\n') throw Error("a packet has no header");
    const char* at = data.data() + 1;
    try {
      size = protozero::decode_varint(&at, data.data() + data.size());
      head = static_cast<std::size_t>(at - data.data());
    } catch (const protozero::end_of_buffer_exception&) {
    }
  }
  bool fits(std::string_view data) const { return head != 0 && size <= data.size() - head; }
};

// The packet lasts until the next call. Nothing at the end.
std::optional<std::string_view> next_packet(InputBuffer& buffer) {
  if (!buffer.need(1)) return std::nullopt;
  buffer.need(1 + protozero::max_varint_length);
  const PacketFrame frame(buffer.data());
  buffer.consume(frame.head);
  if (frame.head == 0 || !buffer.need(frame.size)) throw CutShort("it stops in a packet");
  const std::string_view packet = buffer.data().substr(0, frame.size);
  buffer.consume(frame.size);
  return packet;
}

void walk_compressed(InputBuffer buffer, std::uint64_t position, const PacketFunction& function) {
  try {
    while (const auto bytes = next_packet(buffer)) {
      if (buffer.position() > max_section_size)
        throw Error(fmt::format("a compressed packet is over the limit of {} MiB", max_section_size >> 20));
      const Packet packet = packet_of(*bytes, position, std::nullopt);
      if (packets_within(packet)) throw Error("a compressed packet holds another");
      if (matters(packet)) function(packet);
    }
  } catch (const CutShort&) {  // The file itself goes on.
    throw Error("a compressed packet is damaged");
  }
}

// Holds one packet at a time, and tells exactly what is wrong.
void walk_carefully(const File& file, std::uint64_t& position, const PacketFunction& function) {
  const std::uint64_t from = position;
  InputBuffer buffer(file.stream(from));
  for (; const auto bytes = next_packet(buffer); position = from + buffer.position()) {
    const Packet packet = packet_of(*bytes, position, from + buffer.position() - bytes->size());
    if (std::unique_ptr<ByteStream> inner = packets_within(packet)) {
      walk_compressed(InputBuffer(std::move(inner)), position, function);
    } else if (matters(packet)) {
      function(packet);
    }
  }
}

// Takes pieces of the file on several threads. It stops before one that is damaged, or needs too much memory.
class QuickWalk {
 public:
  QuickWalk(const File& file, std::uint64_t& position, const PacketFunction& function)
      : file_(file), position_(position), function_(function) {}

  void run() {
    run_stages({{Stage::InOrder, [this](Item item) { return attempt(&QuickWalk::load, item); }},
                {Stage::Parallel, [this](Item item) { return attempt(&QuickWalk::look_through, item); }},
                {Stage::InOrder, [this](Item item) { return deliver(pieces_[item.seat]), true; }}});
  }

 private:
  static constexpr std::size_t usual_size = 256 << 10;
  static constexpr std::size_t largest_size = 8 << 20;  // In the file, and again unpacked.
  static constexpr std::size_t most_packets = 1 << 15;

  struct alignas(128) Piece {
    std::string storage;
    std::uint64_t offset = 0;
    std::string_view bytes;  // Whole packets.
    std::deque<std::string> unpacked;
    std::size_t unpacked_size = 0;
    std::vector<Packet> packets;
  };

  // A piece that fails is left empty, and is the last.
  bool attempt(bool (QuickWalk::*step)(Piece&), Item item) {
    Piece& piece = pieces_[item.seat];
    try {
      if ((this->*step)(piece)) return true;
    } catch (const Error&) {
    } catch (const protozero::exception&) {
    }
    piece.bytes = {};
    piece.packets.clear();
    return false;
  }

  std::string_view read(Piece& piece, std::uint64_t size) const {
    size = std::min(size, file_.size() - piece.offset);
    piece.storage.resize(std::max<std::size_t>(piece.storage.size(), size));
    return {piece.storage.data(), file_.read_at(piece.offset, {piece.storage.data(), size})};
  }

  bool load(Piece& piece) {
    piece.offset = loaded_;
    std::string_view data = read(piece, usual_size);
    if (const PacketFrame first(data); !first.fits(data) && first.size <= largest_size)
      data = read(piece, first.head + first.size);
    std::string_view rest = data;
    for (PacketFrame frame(rest); frame.fits(rest); frame = PacketFrame(rest))
      rest.remove_prefix(frame.head + frame.size);
    piece.bytes = data.substr(0, data.size() - rest.size());
    loaded_ += piece.bytes.size();
    return !piece.bytes.empty();
  }

  bool look_through(Piece& piece) {
    piece.packets.clear();
    piece.unpacked.clear();
    piece.unpacked_size = 0;
    return add_packets(piece, piece.bytes, std::nullopt);
  }

  // `outer` is the position of the compressed packet that these came from, if they did.
  bool add_packets(Piece& piece, std::string_view data, std::optional<std::uint64_t> outer) {
    while (!data.empty()) {
      const PacketFrame frame(data);
      if (!frame.fits(data) || piece.packets.size() == most_packets) return false;
      const std::uint64_t position = outer ? *outer : piece.offset + (piece.bytes.size() - data.size());
      const Packet packet = packet_of(data.substr(frame.head, frame.size), position,
                                      outer ? std::nullopt : std::optional(position + frame.head));
      data.remove_prefix(frame.head + frame.size);
      if (std::unique_ptr<ByteStream> inner = packets_within(packet)) {
        InputBuffer buffer(std::move(inner));
        if (outer || buffer.need(largest_size - piece.unpacked_size)) return false;
        piece.unpacked_size += buffer.data().size();
        if (!add_packets(piece, piece.unpacked.emplace_back(buffer.data()), position)) return false;
      } else if (matters(packet)) {
        piece.packets.push_back(packet);
      }
    }
    return true;
  }

  void deliver(const Piece& piece) {
    for (const Packet& packet : piece.packets) {
      position_ = packet.position;
      function_(packet);
    }
    position_ = piece.offset + piece.bytes.size();
  }

  const File& file_;
  std::uint64_t& position_;
  const PacketFunction& function_;
  std::uint64_t loaded_ = 0;
  std::vector<Piece> pieces_{seat_count()};
};

}  // namespace

void for_each_packet(const File& file, std::uint64_t& position, const std::function<void(const Packet&)>& function) {
  QuickWalk(file, position, function).run();
  walk_carefully(file, position, function);
}

}  // namespace timehist
