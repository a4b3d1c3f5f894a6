// Walks through a Perfetto trace's packets. Several threads unpack them and look through their events.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "io/base/perfetto_fields.h"
#include "io/read/bytes/file.h"

namespace timehist {

// What a bundle of ftrace events says, apart from the events. Times are on the ftrace clock.
struct BundleSummary {
  std::uint64_t cpu = 0;
  std::optional<std::uint64_t> earliest;      // Of its events.
  std::optional<std::uint64_t> previous_end;  // The time of the CPU's last event before it, or 0 if there was none.
  std::uint64_t clock = 0;
  std::optional<std::uint64_t> clock_shift;  // To boot time.
  bool loss_before = false;
  bool loss_inside = false;  // The recorder skipped what it could not parse.
  bool has_switches = false;
  bool has_wakeup_new = false;
  bool has_contexts = false;
  bool is_compact = false;
};

struct Packet {
  std::uint64_t position = 0;  // In the file; of the compressed packet if it was in one.
  std::uint64_t time = 0;
  std::uint64_t sequence = 0;
  std::uint64_t machine = 0;
  bool clears_state = false;
  bool follows_drop = false;
  std::string_view interned;
  perfetto::TracePacket kind{};  // 0 unless it is one that we read.
  std::string_view body;
  std::optional<std::uint64_t> body_offset;  // In the file, unless it was compressed.
  BundleSummary bundle;                      // If it is one.
};

// Calls `function` in order for each packet that has anything for us, one call at a time. Throws CutShort, Error or
// protozero::exception after the packets before the damage, and `position` is then that of the packet.
void for_each_packet(const File& file, std::uint64_t& position, const std::function<void(const Packet&)>& function);

}  // namespace timehist
