// One pass over a trace in one format. A Source turns bytes into events and says what it learns about the recording.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/name_table.h"
#include "core/base/stack_table.h"
#include "core/base/wall_clock.h"
#include "core/model/coverage.h"
#include "core/order/event_writer.h"
#include "core/select/name_list.h"
#include "io/read/bytes/input.h"
#include "io/read/source/address_spaces.h"
#include "io/read/source/event_formats.h"
#include "io/read/source/event_names.h"

namespace timehist {

class Errands;
struct PerfettoIndex;

// What lasts from one pass to the next.
struct Trace {
  explicit Trace(const std::string& path) : input(path) {}

  Input input;
  std::string formats_from;  // Where to find the event formats if the recording has lost its own.
  NameTable names;
  StackTable stacks;
  AddressSpaces address_spaces;  // Filled by passes that read stacks.
  std::shared_ptr<const PerfettoIndex> perfetto_index;
};

// What a pass needs beyond the scheduler's events. Other events are skipped without being decoded.
struct ReadOptions {
  bool interrupts = false;
  bool facts = false;
  bool stacks = false;
  NameList marks;                             // Events to pass on as Marks, by `system:name` or `name`.
  std::size_t stack_depth = ~std::size_t{0};  // The innermost frames that are worth keeping.
  bool needs_switches = true;                 // Whether a trace without any is of no use.
  bool is_streamed = false;                   // Results are shown as they come, so a pipe must not be read far ahead.
  FactKinds fact_kinds = ~FactKinds();        // Which, with `facts`.
  bool only_marks = false;  // A reader may leave out the scheduler's events, so marks may not tell their tasks.
};

// A kind of event that the recording has, or was set up to have.
struct EventType {
  std::string system;  // Empty if the trace does not say.
  std::string name;
  const EventFormat* format = nullptr;  // Into TraceInfo::formats. Null means that payloads are text.
  std::uint64_t count = 0;

  std::string full_name() const { return system.empty() ? name : system + ":" + name; }
  bool matches(const NameList& patterns) const { return matches_event(patterns, system, name); }
};

// The tool that made the recording, so that a warning can suggest that tool's options.
enum class Recorder { Ftrace, Unfiltered, FilteredPerf, PerfScript, Perfetto };

// While a pass runs, other threads may look only at `formats`, and at the names and formats of types they were told of.
struct TraceInfo {
  std::string format;  // For people, as in "perf.data, pipe form, zstd".
  std::string kernel;  // These three are empty if the trace does not say.
  std::string arch;
  std::string clock;
  std::optional<WallClock> wall_clock;
  std::string why_no_wall_clock;  // Empty if none was recorded.
  Recorder recorder = Recorder::Ftrace;
  Coverage coverage;
  bool has_stacks = false;
  bool has_marks = false;    // The pass asked for some.
  bool has_contexts = true;  // Events tell whether an interrupt raised them.
  EventFormats formats;
  StableVector<EventType> types;
  std::uint64_t unreadable_lines = 0;  // Of scheduler events, in text.
  std::string why_no_switches;  // The cause and the remedy, should no switch be read. Empty if none was recorded.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_total = 0;   // 0 if not known.
  std::vector<std::string> notes;  // For stderr, each a line that names the cause and any remedy.
  std::string cut;                 // If the recording ends too soon: where, as in "in a record at byte 4096".
};

class Source {
 public:
  virtual ~Source() = default;

  // Adds events until out.full(), or until the stream ends a batch. Returns false at the end.
  // Throws CutShort if the data stops in mid-record, and Error if it is corrupt; the message says where, and the
  // events before it are kept.
  virtual bool read(EventWriter& out) = 0;
  // What other threads can do ahead of read(), if the format has such work.
  virtual Errands* errands() { return nullptr; }
};

// Tells the format by content. Throws Error, without the input's name, if the trace cannot be used.
std::unique_ptr<Source> open_source(Trace& trace, const ReadOptions& options, TraceInfo& info);

}  // namespace timehist
