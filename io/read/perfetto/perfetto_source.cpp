#include "io/read/perfetto/perfetto_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "io/read/perfetto/bundle_supply.h"
#include "io/read/perfetto/perfetto_decoder.h"

namespace timehist {
namespace {

// It takes bundles in the order of their first events. All that is earlier than the next bundle is then complete, and
// goes out, so that about one bundle for each CPU is held however the file is laid out.
class PerfettoSource : public Source {
 public:
  PerfettoSource(Trace& trace, const ReadOptions& options, TraceInfo& info);

  bool read(EventWriter& out) override;
  Errands* errands() override { return &bundles_.errands(); }

 private:
  struct HeldBundle {
    std::vector<char> bytes;
    Nanos latest = 0;
  };
  // A CPU's events that have not gone out yet.
  struct Queue {
    std::vector<BundleEvent> events;
    std::size_t done = 0;
    std::list<HeldBundle> bundles;  // That they point into.
  };

  void start(EventWriter& out);
  void load(BundlePlace place);
  Nanos enqueue(Queue& queue, const BundlePlace& place, const std::vector<BundleEvent>& added);
  Nanos choose_horizon() const;
  bool release(Nanos horizon, EventWriter& out);
  Nanos complete_until() const { return bundles_.next() && !stopped_ ? bundles_.next()->earliest : end_of_time; }
  void finish(EventWriter& out);

  const PerfettoIndex& index_;
  TraceInfo& info_;
  BundleSupply bundles_;
  PerfettoDecoder decoder_;
  std::vector<Queue> queues_;  // By CPU.
  bool stopped_ = false;
  std::size_t held_bytes_ = 0;
  std::size_t described_ = 0;
  Nanos earliest_ = complete_until();
  Nanos latest_ = 0;  // Of the bundles so far.
  bool started_ = false;
  std::string damage_;
};

const PerfettoIndex& index_of_trace(Trace& trace) {
  if (!trace.perfetto_index)
    trace.perfetto_index = std::make_shared<PerfettoIndex>(index_perfetto(trace.input.file(), trace.names));
  return *trace.perfetto_index;
}

PerfettoSource::PerfettoSource(Trace& trace, const ReadOptions& options, TraceInfo& info)
    : index_(index_of_trace(trace)),
      info_(info),
      bundles_(index_.bundles, trace.input.file(), BundleParser(index_.clock_shift, !options.marks.empty()),
               trace.names),
      decoder_(index_, options, trace.names, info),
      queues_(index_.cpu_count),
      damage_(index_.damage) {
  info.format = fmt::format("Perfetto{}{}", index_.is_compact ? ", compact_sched" : "",
                            index_.is_compressed ? ", compressed packets" : "");
  info.kernel = index_.kernel;
  info.arch = index_.arch;
  info.clock = index_.clock;
  if (index_.clock == "boot") info.wall_clock = index_.wall_clock;
  info.recorder = Recorder::Perfetto;
  info.has_contexts = index_.has_contexts;
  info.coverage.cpu_count = index_.cpu_count;
  info.bytes_total = index_.bundle_bytes;
  info.why_no_switches =
      "this Perfetto trace has no sched_switch events; add sched/sched_switch and sched/sched_waking to the "
      "ftrace_events of its linux.ftrace data source, and record again";
  if (index_.has_other_machines)
    info.notes.emplace_back(
        "the trace is of several machines, and only one is read: the host, or the first guest if the host has no "
        "ftrace events");
}

bool PerfettoSource::read(EventWriter& out) {
  if (!std::exchange(started_, true)) start(out);
  for (bool more = true; more;) {
    if (out.full()) return true;
    const Nanos horizon = choose_horizon();
    if (const Nanos complete = complete_until(); horizon >= complete && complete != end_of_time) {
      load(*bundles_.next());
    } else {
      more = release(horizon, out);
    }
  }
  finish(out);
  return false;
}

// Opens a gap from the trace's start on each CPU whose first events were overwritten.
void PerfettoSource::start(EventWriter& out) {
  for (const PerfettoIndex::Lane& lane : index_.lanes) {
    if (!lane.has_switches || lane.valid_from <= earliest_) continue;
    decoder_.begin_loss(lane.cpu, earliest_, out);
    std::vector<BundleEvent>& events = queues_[lane.cpu].events;
    events.push_back({.time = lane.valid_from, .form = BundleEvent::Form::LossEnds});
    std::sort(events.begin(), events.end(), happens_before);
  }
}

void PerfettoSource::load(BundlePlace place) {
  Queue& queue = queues_[index_.lanes[place.lane].cpu];
  const auto stop = [&](std::string_view cause) {
    stopped_ = true;
    damage_ = fmt::format("{}, in the events of CPU {}", cause, index_.lanes[place.lane].cpu);
    if (!place.is_copy) damage_ += fmt::format(" at byte {}", place.offset);
    for (Queue& other : queues_) {  // What they hold beyond this time lacks the events of the other CPUs.
      other.events.erase(std::lower_bound(other.events.begin() + static_cast<std::ptrdiff_t>(other.done),
                                          other.events.end(), BundleEvent{place.earliest}, happens_before),
                         other.events.end());
    }
  };
  held_bytes_ += place.size;
  info_.bytes_read += place.size;
  if (held_bytes_ > max_section_size)
    return stop(fmt::format("the bundles that overlap in time are over the limit of {} MiB", max_section_size >> 20));
  try {
    HeldBundle& held = queue.bundles.emplace_back();
    held.latest = enqueue(queue, place, bundles_.take(held.bytes));
  } catch (const Error& error) {
    stop(error.what());
  } catch (const protozero::exception&) {
    stop("a packet is damaged");
  }
}

// Returns the time of its last event.
Nanos PerfettoSource::enqueue(Queue& queue, const BundlePlace& place, const std::vector<BundleEvent>& added) {
  if (added.empty() || added.front().time != place.earliest) throw Error("the times in a bundle run backwards");
  if (added.back().time - earliest_ > EventWriter::longest_span) fail_time(added.back().time);
  latest_ = std::max(latest_, added.back().time);
  std::vector<BundleEvent>& events = queue.events;
  events.erase(events.begin(), events.begin() + static_cast<std::ptrdiff_t>(std::exchange(queue.done, 0)));
  const std::ptrdiff_t old_count = std::ssize(events);
  const bool losses_count = index_.lanes[place.lane].has_switches;
  if (place.loss_before && losses_count)
    events.push_back({.time = place.earliest, .form = BundleEvent::Form::LossEnds});
  if (place.loss_inside && losses_count)
    events.push_back({.time = place.earliest, .form = BundleEvent::Form::LossBegins});
  events.insert(events.end(), added.begin(), added.end());
  if (place.loss_after && losses_count)
    events.push_back({.time = added.back().time, .form = BundleEvent::Form::LossBegins});
  if (old_count > 0 && events[old_count - 1].time > place.earliest)
    std::inplace_merge(events.begin(), events.begin() + old_count, events.end(), happens_before);
  return added.back().time;
}

// The time up to which the next step goes. It does not depend on where a batch is full, since the order of events at
// equal times would then depend on which kinds a view reads.
Nanos PerfettoSource::choose_horizon() const {
  const std::size_t stride =
      std::max<std::size_t>(EventWriter::batch_size / std::max<std::size_t>(queues_.size(), 1), 8);
  Nanos horizon = end_of_time;
  for (const Queue& queue : queues_) {
    if (queue.events.size() - queue.done > stride) horizon = std::min(horizon, queue.events[queue.done + stride].time);
  }
  return horizon;
}

// Gives the events up to and at `horizon`. Returns whether any may follow.
bool PerfettoSource::release(Nanos horizon, EventWriter& out) {
  for (; described_ < index_.threads.size() && index_.threads[described_].time <= std::min(horizon, latest_);
       ++described_)
    decoder_.describe(index_.threads[described_], out);
  for (std::size_t cpu = 0; cpu < queues_.size(); ++cpu) {
    Queue& queue = queues_[cpu];
    const std::span left = std::span(queue.events).subspan(queue.done);
    const auto end = std::upper_bound(left.begin(), left.end(), BundleEvent{horizon}, happens_before);
    try {
      decoder_.decode(static_cast<CpuId>(cpu), {left.begin(), end}, out);
    } catch (const protozero::exception&) {
      throw Error(fmt::format("an event of CPU {} is damaged", cpu));
    }
    queue.done += static_cast<std::size_t>(end - left.begin());
    for (; !queue.bundles.empty() && queue.bundles.front().latest <= horizon; queue.bundles.pop_front()) {
      held_bytes_ -= queue.bundles.front().bytes.size();
      bundles_.give_back(std::move(queue.bundles.front().bytes));
    }
  }
  if (horizon == end_of_time) return false;
  out.promise(horizon + EventWriter::margin);
  return true;
}

void PerfettoSource::finish(EventWriter& out) {
  for (std::size_t cpu = 0; cpu < queues_.size() && known(out.latest()); ++cpu)
    decoder_.end_loss(static_cast<CpuId>(cpu), out.latest(), out);
  if (!damage_.empty()) throw Error(damage_);
  if (!index_.cut.empty()) throw CutShort(index_.cut);
}

}  // namespace

// It has no magic number. Each packet is the protobuf field 1, whose tag is a newline.
bool is_perfetto(std::string_view head) {
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1b') || c == 0x80; };
  return head.starts_with('\n') && std::any_of(head.begin(), head.end(), is_binary);
}

std::unique_ptr<Source> open_perfetto(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  return std::make_unique<PerfettoSource>(trace, options, info);
}

}  // namespace timehist
