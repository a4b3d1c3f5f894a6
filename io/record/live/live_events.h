// All that a recording takes from the running kernel, as the records of a perf.data. The scheduler's events and most
// evidence come through BPF. Where that is not to be had, the events come through perf events, which always bring the
// names, the mappings and any further tracepoints.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/record/bpf/bpf_programs.h"
#include "io/record/evidence/proc_facts.h"
#include "io/record/kernel/perf_events.h"
#include "io/record/live/ring_merger.h"

namespace timehist {

// The members are as in PerfEvents.
class LiveEvents {
 public:
  explicit LiveEvents(const EventChoice& choice);

  const OpenedEvents& opened() const { return opened_; }
  const std::vector<std::string>& notes() const { return notes_; }
  std::size_t buffer_size() const { return bpf_ ? bpf_->ring_size() : perf_.buffer_size(); }

  void start(const TaskCensus& census, const TakeRecords& take);
  void wait(const Descriptor& signals, int input, Nanos timeout);
  void drain(const TakeRecords& take);
  void stop(const TakeRecords& take);

  // For a file that ends while the recording goes on. The first adds the kernel's frames of the long sleeps that are
  // open now. The second has the losses that the stream will tell only later, so they belong in that file alone.
  void add_open_sleeps(const TakeRecords& take);
  std::string untold_losses() const;

  void look_for(Tid local_tid) { reader_ ? reader_->look_for(local_tid) : perf_.look_for(local_tid); }
  Tid found_tid() const { return reader_ ? reader_->found_tid() : perf_.found_tid(); }

  UsedFrames used_frames() const { return unwinder_.used_frames(); }
  PerfEvents::Counts counts() const;
  Nanos started() const { return started_.time; }
  Nanos latest() const { return latest_stamp().time; }

 private:
  std::unique_ptr<BpfPrograms> try_bpf(const EventChoice& choice);
  FactKinds recorded_kinds(const CgroupFolders& folders) const;
  TakeRecords holder();
  void add_open_sleep(Tid tid, Nanos drained);
  Stamp latest_stamp() const;

  std::vector<std::string> notes_;
  std::size_t stack_copy_;
  bool reads_proc_;  // Inside a pid namespace its ids are not those of the events.
  std::unique_ptr<BpfPrograms> bpf_;
  SampleWriter samples_;
  std::optional<SchedSamples> sched_;
  PerfEvents perf_;
  CgroupFolders folders_;
  FactWriter facts_;
  CgroupWatch groups_;
  Unwinder unwinder_;
  ThreadFacts threads_;
  ProcFacts proc_;
  std::optional<MessageReader> reader_;
  std::optional<RingMerger> merger_;
  OpenedEvents opened_;
  Stamp started_;
  bool stopped_ = false;
};

}  // namespace timehist
