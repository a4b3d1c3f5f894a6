#include "io/record/live/live_events.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>

#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

// The frames in the first are enough to name a program's own function. With -g the whole stack is wanted.
constexpr std::size_t short_stack_copy = 2 << 10;
constexpr std::size_t long_stack_copy = MostStackCopy;
// Of the rings, while the stacks of thousands of threads are read.
constexpr Nanos longest_neglect = 10 * millisecond;

}  // namespace

LiveEvents::LiveEvents(const EventChoice& choice)
    : stack_copy_(choice.call_chains ? long_stack_copy : short_stack_copy),
      reads_proc_(!in_pid_namespace()),
      bpf_(try_bpf(choice)),
      samples_(choice.call_chains),
      sched_(bpf_ ? std::optional<SchedSamples>(samples_) : std::nullopt),
      perf_(choice, samples_.tracepoints()),
      folders_(CgroupFolders::of_this_machine()),
      facts_(samples_, recorded_kinds(folders_)),
      groups_(folders_, facts_, bpf_ != nullptr),
      threads_(facts_, groups_, unwinder_),
      proc_(facts_, threads_, folders_, stack_copy_),
      opened_(perf_.opened()) {
  notes_.insert(notes_.end(), perf_.notes().begin(), perf_.notes().end());
  samples_.list_in(opened_, bpf_ != nullptr);
  std::vector<Tracepoint> tracepoints = perf_.tracepoints();
  tracepoints.insert(tracepoints.end(), samples_.tracepoints().begin(), samples_.tracepoints().end());
  opened_.tracing_data = tracing_data(tracepoints);
  if (!sched_) return;
  reader_.emplace(*sched_, facts_, threads_, unwinder_, bpf_->rings().size());
  merger_.emplace(bpf_->rings(), *reader_, samples_, unwinder_, choice.call_chains);
}

std::unique_ptr<BpfPrograms> LiveEvents::try_bpf(const EventChoice& choice) {
  try {
    return choice.bpf ? std::make_unique<BpfPrograms>(choice, stack_copy_) : nullptr;
  } catch (const NoBpf& reason) {
    notes_.push_back(
        fmt::format("system calls, stacks, samples, throttling, faults and late timers are not recorded, because {}",
                    reason.what()));
    return nullptr;
  }
}

FactKinds LiveEvents::recorded_kinds(const CgroupFolders& folders) const {
  FactKinds kinds = reads_proc_ ? ProcFacts::kinds() : FactKinds();
  if (bpf_ || reads_proc_) kinds |= folders.kinds();
  return bpf_ ? kinds | bpf_->kinds() : kinds;
}

// Their gaps for a CPU that goes offline hold for BPF too: no tracepoint fires in its last and first moments.
TakeRecords LiveEvents::holder() {
  return [this](std::string_view records) { merger_->hold(records); };
}

void LiveEvents::start(const TaskCensus& census, const TakeRecords& take) {
  unwinder_.begin(census);
  if (reads_proc_) proc_.look();
  perf_.start(bpf_ ? holder() : take);
  started_ = {kernel_time(), static_cast<std::uint32_t>(sched_getcpu()), getpid(), getpid(), getpid()};
  if (merger_) {
    merger_->merge(started_.time, take);
    for (BpfRing& ring : bpf_->rings()) ring.set_recording(true);
  }
  if (reads_proc_) proc_.tell(started_);
  groups_.poll(started_);
  samples_.hand_over(take);
}

void LiveEvents::wait(const Descriptor& signals, int input, Nanos timeout) {
  perf_.wait({signals.get(), input, groups_.freezer_writes().get(), bpf_ ? bpf_->doorbell() : -1}, timeout);
}

void LiveEvents::drain(const TakeRecords& take) {
  if (merger_) {
    bpf_->answer_doorbell();
    const Nanos now = kernel_time();
    perf_.drain(holder());
    merger_->merge(now, take);
    merger_->add_unplaced_losses(bpf_->skipped_events());
    unwinder_.end_round(now);
  } else {
    perf_.drain(take);
    for (const Tid tid : perf_.take_newcomers()) {
      if (reads_proc_) proc_.describe(latest_stamp(), tid);
    }
  }
  groups_.poll(latest_stamp());
  samples_.hand_over(take);
}

void LiveEvents::stop(const TakeRecords& take) {
  stopped_ = true;
  if (!merger_) return perf_.stop(take);
  const Nanos now = kernel_time();
  for (BpfRing& ring : bpf_->rings()) ring.set_recording(false);
  perf_.stop(holder());
  merger_->merge(now, take);
  merger_->add_last_losses();
  for (const Tid tid : bpf_->threads()) add_open_sleep(tid, now);
  samples_.hand_over(take);
}

void LiveEvents::add_open_sleep(Tid tid, Nanos drained) {
  if (reads_proc_ && bpf_->sleeps_without_chain(tid, drained)) proc_.add_sleep_stack(latest_stamp(), tid);
}

void LiveEvents::add_open_sleeps(const TakeRecords& take) {
  if (!merger_ || stopped_) return;
  Nanos drained = 0;
  for (const Tid tid : bpf_->threads()) {
    if (const Nanos now = kernel_time(); now - drained > longest_neglect) {
      drained = now;
      drain(take);
    }
    add_open_sleep(tid, drained);
  }
  samples_.hand_over(take);
}

std::string LiveEvents::untold_losses() const {
  if (stopped_) return "";
  return perf_.untold_losses(latest()) + (merger_ ? merger_->untold_losses() : "");
}

PerfEvents::Counts LiveEvents::counts() const {
  PerfEvents::Counts counts = perf_.counts();
  if (!merger_) return counts;
  counts.samples += reader_->scheduler_events();
  counts.lost += merger_->lost();
  return counts;
}

// What is read from files bears the time and CPU of the newest event, so that each CPU's records stay in order.
Stamp LiveEvents::latest_stamp() const {
  const Stamp newest =
      merger_ ? merger_->latest() : Stamp{perf_.latest(), static_cast<std::uint32_t>(perf_.latest_cpu())};
  return newest.time > started_.time ? newest : Stamp{started_.time, started_.cpu};
}

}  // namespace timehist
