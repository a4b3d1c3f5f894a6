// The events of a bundle, in time order. A bundle has three lists of them: whole messages, and with compact_sched,
// columns of switches and of wake-ups that leave out which task was running.
#pragma once

#include <string_view>
#include <vector>

#include "core/base/name_table.h"
#include "io/base/perfetto_fields.h"
#include "io/read/perfetto/bundle_list.h"

namespace timehist {

struct BundleEvent {
  // A Switch or a Wake is a whole message that the parser has read. It leaves the others to the decoder.
  enum class Form : std::uint8_t { Unread, Switch, Wake, CompactSwitch, CompactWaking, LossBegins, LossEnds };

  Nanos time = 0;
  const char* fields = nullptr;  // Of an unread event, in the bundle's bytes.
  std::uint32_t detail = 0;      // The size of those; a switch's state; a wake-up's target CPU.
  Tid tid = no_tid;              // The one that comes in or wakes.
  NameId name = NameId::None;
  Tid running = no_tid;  // Of a whole message. Only a Switch has its name and priority.
  NameId running_name = NameId::None;
  perfetto::FtraceEvent kind{};
  std::uint32_t symbols = 0;
  std::uint16_t lane = 0;
  Prio prio = no_prio;
  Prio running_prio = no_prio;
  std::int16_t flags = -1;  // The kernel's common_flags, if they were recorded.
  Form form = Form::Unread;
};

struct ParsedBundle {
  std::vector<BundleEvent> events;
  std::vector<std::string_view> comms;  // Only one thread may intern names, so until then the events' are indexes here.

  void intern_names(std::string_view bundle, NameTable& names, std::vector<NameId>& scratch);
};

class BundleParser {
 public:
  // With `keeps_wakes`, wake-ups stay unread, for a pass that may print their fields.
  BundleParser(std::uint64_t clock_shift, bool keeps_wakes) : clock_shift_(clock_shift), keeps_wakes_(keeps_wakes) {}

  // The result points into the bundle. Throws Error or protozero::exception if that is damaged.
  void parse(std::string_view bundle, const BundlePlace& place, ParsedBundle& parsed);

 private:
  void parse_compact(std::string_view message, const BundleEvent& common, std::vector<std::string_view>& comms);
  void put_in_order(std::vector<BundleEvent>& all);

  std::uint64_t clock_shift_;
  bool keeps_wakes_;
  std::vector<BundleEvent> whole_;
  std::vector<BundleEvent> compact_;
};

inline bool happens_before(const BundleEvent& a, const BundleEvent& b) { return a.time < b.time; }

}  // namespace timehist
