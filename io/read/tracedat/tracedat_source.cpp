#include "io/read/tracedat/tracedat_source.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <deque>
#include <utility>

#include "io/read/tracedat/cpu_records.h"
#include "io/read/tracepoint/tracepoint_decoder.h"
#include "io/read/tracepoint/tracing_data.h"

namespace timehist {
namespace {

class TraceDatSource : public Source {
 public:
  TraceDatSource(Trace& trace, ReadOptions options, TraceInfo& info);

  bool read(EventWriter& out) override;
  Errands* errands() override { return &loader_.errands; }

 private:
  // One CPU of one buffer, standing at its next record.
  struct Lane {
    CpuRecords records;
    const DatBuffer* buffer;
    CpuId cpu;
    bool losses_count;  // Those of a buffer without the scheduler's events cost no figure.
    bool started = false;
    std::uint64_t time = 0;
  };
  // What to do with the records of one format id. With neither, they are skipped.
  struct Handler {
    const TracepointDecoder* decoder = nullptr;
    EventType* type = nullptr;
    bool looked_up = false;
  };
  static bool ahead(const Lane* a, const Lane* b) { return a->time != b->time ? a->time > b->time : a > b; }

  bool has_switches(const DatBuffer& buffer);
  void open_lanes();
  void check_clock() const;
  void start(EventWriter& out);
  bool take_turn(Lane& lane, EventWriter& out);
  bool advance(Lane& lane);
  void decode(Lane& lane, EventWriter& out);
  void look_up(std::uint16_t id);
  void introduce(Lane& lane, Tid current, EventWriter& out);
  void note_damage(Lane& lane, const Error& error);
  void end_lane(const Lane& lane, EventWriter& out);
  void finish(EventWriter& out);

  Trace& trace_;
  ReadOptions options_;
  TraceInfo& info_;
  const File& file_;
  TraceDatHeader header_;
  PageLoader loader_{file_, header_.packing};
  std::vector<Lane> lanes_;
  std::vector<Lane*> waiting_;  // A heap, with the one that is furthest behind first.
  FactMemory fact_memory_;
  std::deque<TracepointDecoder> decoders_;
  std::vector<Handler> handlers_;
  EventType* formatless_ = nullptr;
  bool several_buffers_ = false;
  tsl::robin_map<std::uint32_t, const DatBuffer*> owners_;  // By CPU and format id.
  bool started_ = false;
  std::set<CpuId> unfinished_;  // CPUs whose gap lasts to the end.
  std::string damage_;
};

TraceDatSource::TraceDatSource(Trace& trace, ReadOptions options, TraceInfo& info)
    : trace_(trace),
      options_(std::move(options)),
      info_(info),
      file_(trace.input.file()),
      header_(file_, info, options_.marks.empty() ? nullptr : &trace.address_spaces.kernel.kallsyms) {
  info.bytes_total = file_.size();
  open_lanes();
  check_clock();
  for (Lane& lane : lanes_) {
    if (advance(lane)) {
      waiting_.push_back(&lane);
    } else if (lane.losses_count && (lane.records.cut() || lane.records.lost)) {
      unfinished_.insert(lane.cpu);
    }
  }
  std::make_heap(waiting_.begin(), waiting_.end(), ahead);
}

bool TraceDatSource::has_switches(const DatBuffer& buffer) {
  constexpr std::size_t records_to_try = 1 << 16;
  for (const CpuExtent& extent : buffer.cpus) {
    CpuRecords records(loader_, buffer, extent, 0);
    try {
      for (std::size_t left = records_to_try / buffer.cpus.size(); left > 0 && records.next(); --left) {
        const EventFormat* format = info_.formats.find(buffer.page.order.u16(records.record().data()));
        if (format && format->name == "sched_switch") return true;
      }
    } catch (const Error&) {  // It is reported when its turn comes.
    }
  }
  return false;
}

void TraceDatSource::open_lanes() {
  const std::vector<DatBuffer>& buffers = header_.buffers;
  several_buffers_ = buffers.size() > 1;
  std::vector<bool> switching;
  std::size_t lane_count = 0;
  for (const DatBuffer& buffer : buffers) {
    switching.push_back(!several_buffers_ || has_switches(buffer));
    lane_count += buffer.cpus.size();
  }
  if (std::count(switching.begin(), switching.end(), true) == 0) switching.flip();
  if (buffers.empty()) return;
  info_.clock = buffers[std::find(switching.begin(), switching.end(), true) - switching.begin()].clock;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const DatBuffer& buffer = buffers[i];
    if (buffer.clock != info_.clock) {
      info_.notes.push_back(
          fmt::format("the buffer '{}' is left out, as its clock is not that of the switches; "
                      "give each instance the same -C",
                      buffer.name.empty() ? "top" : buffer.name));
      continue;
    }
    for (const CpuExtent& extent : buffer.cpus) {
      lanes_.push_back(
          {CpuRecords(loader_, buffer, extent, lane_count), &buffer, static_cast<CpuId>(extent.cpu), switching[i]});
    }
  }
}

void TraceDatSource::check_clock() const {
  const std::string& clock = info_.clock;
  const bool ticks = clock == "x86-tsc" || clock == "ppc-tb";
  if (clock == "counter" || clock == "uptime" || (ticks && !header_.time.converts_tsc())) {
    throw Error(fmt::format("its clock, {}, does not count time; record with 'trace-cmd record -C mono'", clock));
  }
}

bool TraceDatSource::read(EventWriter& out) {
  if (!std::exchange(started_, true)) start(out);
  while (!waiting_.empty() && !out.full()) {
    // A lane's records are in time order except for nested interrupts, so 1 ms of margin is enough.
    const std::uint64_t reached = std::min<std::uint64_t>(waiting_.front()->time, std::max<Nanos>(out.latest(), 0));
    out.promise(static_cast<Nanos>(reached) + EventWriter::margin - millisecond);
    std::pop_heap(waiting_.begin(), waiting_.end(), ahead);
    Lane& lane = *waiting_.back();
    const std::uint64_t before = lane.records.position();
    if (take_turn(lane, out)) {
      std::push_heap(waiting_.begin(), waiting_.end(), ahead);
    } else {
      end_lane(lane, out);
      waiting_.pop_back();
    }
    info_.bytes_read += lane.records.position() - before;
  }
  if (waiting_.empty()) finish(out);
  return !waiting_.empty();
}

// Opens a gap from the trace's start on each CPU whose buffer wrapped around, or whose data lies beyond the end of a
// cut file.
void TraceDatSource::start(EventWriter& out) {
  if (waiting_.empty() || waiting_.front()->time > EventWriter::latest_time) return unfinished_.clear();
  const auto first = static_cast<Nanos>(waiting_.front()->time);
  for (const CpuId cpu : unfinished_) out.add(EventKind::GapBegin, cpu, first);
  for (const Lane* lane : waiting_) {
    if (lane->records.lost && lane->losses_count) out.add(EventKind::GapBegin, lane->cpu, first);
  }
}

// Reads a few records of one lane, covering little time, so that the merger holds little even with thousands of CPUs.
// It does not stop where the batch is full, since the order of events would then depend on which kinds a view reads.
[[gnu::flatten]] bool TraceDatSource::take_turn(Lane& lane, EventWriter& out) {
  const std::uint64_t began = lane.time;
  for (std::size_t left = std::clamp<std::size_t>((128 << 10) / lanes_.size(), 32, 1024);; --left) {
    try {
      // A loss is told as soon as it is seen, because it began at the record before.
      if (lane.records.lost) [[unlikely]] {
        const std::uint64_t count = *std::exchange(lane.records.lost, std::nullopt);
        if (lane.losses_count) out.lost(lane.cpu, lane.time, count);
      }
      if (left == 0 || lane.time - began > 10 * millisecond) return true;
      decode(lane, out);
    } catch (const Error& error) {
      note_damage(lane, error);
      left = std::max<std::size_t>(left, 1);
    }
    if (!advance(lane)) return false;
  }
}

bool TraceDatSource::advance(Lane& lane) {
  for (;;) {
    try {
      if (!lane.records.next()) return false;
      lane.time = header_.time(lane.records.time(), lane.cpu);
      return true;
    } catch (const Error& error) {
      note_damage(lane, error);
    }
  }
}

void TraceDatSource::decode(Lane& lane, EventWriter& out) {
  const std::string_view record = lane.records.record();
  const ByteOrder order = info_.formats.order;
  const std::uint16_t id = order.u16(record.data());
  if (id >= handlers_.size() || !handlers_[id].looked_up) [[unlikely]]
    look_up(id);
  const Handler& handler = handlers_[id];
  // Two instances may record the same tracepoint. On each CPU, use only the instance that shows it first.
  if (several_buffers_ && owners_.try_emplace(lane.cpu << 16 | id, lane.buffer).first->second != lane.buffer) return;
  const Tid current = std::max(order.s32(record.data() + 4), no_tid);
  out.saw(lane.cpu, lane.time, current);
  if (!lane.started) [[unlikely]]
    introduce(lane, current, out);
  if (handler.decoder) handler.decoder->decode(record, {static_cast<Nanos>(lane.time), lane.cpu}, out);
  if (handler.type) ++handler.type->count;
}

[[gnu::noinline]] void TraceDatSource::look_up(std::uint16_t id) {
  if (id >= handlers_.size()) handlers_.resize(id + 1);
  Handler& handler = handlers_[id];
  handler.looked_up = true;  // Also if its format turns out to be damaged.
  if (const EventFormat* format = info_.formats.find(id)) {
    const TracepointDecoder& decoder = decoders_.emplace_back(*format, options_, trace_.names, fact_memory_, info_);
    handler.type = &decoder.type();
    if (decoder.gives_events()) handler.decoder = &decoder;
    return;
  }
  if (!formatless_) (formatless_ = &info_.types.emplace_back())->name = "(no format)";
  handler.type = formatless_;
}

// No event has named the thread that a CPU starts with, and none will if it keeps that CPU.
[[gnu::noinline]] void TraceDatSource::introduce(Lane& lane, Tid current, EventWriter& out) {
  lane.started = true;
  const std::string_view name = header_.saved_name(current);
  if (name.empty() || current <= idle_tid) return;
  Event& event = out.add_side_record(EventKind::Named, lane.time);
  event.tid = current;
  event.name = trace_.names.intern(name);
}

// Each page can be decoded by itself, so damage loses only the rest of that page, and is reported as a gap.
[[gnu::noinline]] void TraceDatSource::note_damage(Lane& lane, const Error& error) {
  if (damage_.empty()) {
    damage_ = fmt::format("{} at byte {}, in the data of CPU {}", error.what(), lane.records.page_position(), lane.cpu);
  }
  lane.records.skip_page();
  lane.records.lost = lane.records.lost.value_or(0);
}

void TraceDatSource::end_lane(const Lane& lane, EventWriter& out) {
  if (!lane.losses_count || !(lane.records.cut() || lane.records.lost) || !known(out.latest())) return;
  out.add_side_record(EventKind::GapBegin, std::min<std::uint64_t>(lane.time, out.latest())).cpu = lane.cpu;
  unfinished_.insert(lane.cpu);
}

void TraceDatSource::finish(EventWriter& out) {
  for (const CpuId cpu : unfinished_) out.add_side_record(EventKind::Lost, out.latest()).cpu = cpu;
  info_.bytes_read = file_.size();
  const auto cut = std::find_if(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.records.cut(); });
  if (info_.cut.empty() && cut != lanes_.end()) {
    info_.cut = fmt::format("it ends at byte {}, without all the data of CPU {}", file_.size(), cut->cpu);
  }
  if (!damage_.empty()) throw Error(damage_);
}

}  // namespace

bool is_trace_dat(std::string_view head) { return head.starts_with(tracing_magic); }

std::unique_ptr<Source> open_trace_dat(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  return std::make_unique<TraceDatSource>(trace, options, info);
}

}  // namespace timehist
