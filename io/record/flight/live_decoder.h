// Turns a live stream's records into ordered events, with the decoder and merger that read files.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/order/event_merger.h"
#include "io/read/perf/perf_decoder.h"
#include "io/record/kernel/perf_events.h"

namespace timehist {

class LiveDecoder {
 public:
  using Follow = std::function<void(EventBatch&)>;

  LiveDecoder(const OpenedEvents& opened, const ReadOptions& read, Follow follow);

  Trace& trace() { return trace_; }
  const Trace& trace() const { return trace_; }
  const Coverage& coverage() const { return info_.coverage; }
  EventWriter& writer() { return writer_; }  // For events that no record tells.

  void add(std::string_view records);
  // These pass on the events that nothing can come before. A round's own may have to wait for the next.
  void end_round() { release_until(std::exchange(previous_round_, writer_.latest())); }
  void catch_up_with(const LiveDecoder& other) { release_until(other.released_); }
  void finish();

 private:
  void release_until(Nanos time);
  void push_batch();
  void pass_on();

  Descriptor header_file_;  // A perf.data with no events.
  Trace trace_;
  TraceInfo info_;
  PerfHeader header_{{}, info_};
  std::optional<PerfDecoder> decoder_;
  EventWriter writer_;
  std::unique_ptr<EventBatch> batch_ = std::make_unique<EventBatch>();
  EventMerger merger_;
  EventBatch ordered_;
  Follow follow_;
  Nanos previous_round_ = 0;
  Nanos released_ = 0;
};

// Events can tell only so long a time apart, so no decoder serves for longer.
inline constexpr Nanos longest_service = EventWriter::longest_span / 4;

}  // namespace timehist
