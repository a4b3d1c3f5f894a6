// The scheduler's rules for where the events stop: at a loss, after a time window, and at either end of the trace.
#include <algorithm>

#include "core/sched/scheduler.h"

namespace timehist {

bool Scheduler::has_idled_since(CpuId id, Nanos time) const {
  if (id >= cpus_.size()) return false;
  const Cpu& cpu = cpus_[id];
  return cpu.idled_at > time || (cpu.running && cpu.running->ref.is_idle());
}

Wait Scheduler::open_wait(const Task& task, Nanos end) const {
  Wait wait{.cpu = task.cpu, .prio = task.prio, .open = true};
  describe_wait(task, end, wait);
  const bool asleep = task.phase == Phase::Asleep;
  if (asleep && has_idled_since(task.cpu, task.left)) {  // An idle CPU would have run it, so it really slept.
    wait.ready = unknown;
    wait.waker = {};
  }
  // A partial recording may just lack the wake-up or the switch-in, and so may one that was damaged meanwhile.
  const bool unseen = coverage_.per_task || (coverage_.some_cpus && (asleep || may_have_run_elsewhere(task)));
  if (unseen || (asleep && health_.wakeups == 0)) wait.left = wait.ready = unknown;
  if (wait.left < last_break_) wait.left = unknown;
  if (wait.ready < last_break_) wait.ready = unknown;
  return wait;
}

// A thread's first run, with no wake-up before it: it may have been waiting since before the trace. That is only a
// suspicion and not a delay, because the wake-up may be missing: CPUs do not all start recording at once.
void Scheduler::on_unannounced_run(const Cpu& cpu, const Task& task, const Event& event) {
  constexpr Nanos ordinary_start = 10 * millisecond;
  const bool sees_wakeups = health_.wakeups > 0 && trusted_from_ == 0 && !coverage_.partial();
  if (cpu.idle || task.born >= start_ || !sees_wakeups || now_ - start_ <= ordinary_start) return;
  health_.possible_starvations.push_back(
      {.ready = start_, .end = now_, .task = task.ref, .cpu = event.cpu, .prio = event.prio});
}

void Scheduler::on_gap_begin(Cpu& cpu) {
  if (!known(cpu.gap_begin) && open_gaps_++ == 0 && wanted_.queues) report_queues(no_cpu, no_cpu, Sight::Lost);
  cpu.gap_begin = now_;
  trusted_from_ = end_of_time;
}

void Scheduler::on_lost(Cpu& cpu, const Event& event) {
  const Nanos begin = std::max({cpu.gap_begin, cpu.since, start_});
  if (!known(cpu.gap_begin) && !known(cpu.since) && !cpu.excused && wanted_.queues)
    report_queues(no_cpu, no_cpu, Sight::NeverHad);
  if (known(cpu.gap_begin) && --open_gaps_ == 0 && wanted_.queues) report_queues(no_cpu, no_cpu, Sight::Regained);
  cpu.gap_begin = unknown;
  last_gap_end_ = now_;
  trusted_from_ = open_gaps_ > 0 ? end_of_time : now_;

  CpuHealth& health = health_.cpus[event.cpu];
  ++health.gaps;
  health.lost_events += event.detail;
  emit(Gap{begin, now_, event.detail, event.cpu});

  if (cpu.running) lose_track(*cpu.running);
  cpu.start = Start::Unknown;
  cpu.excused = true;
  cpu.interrupts.clear();

  while (!gap_begins_.empty() && gap_begins_.back().second >= begin) gap_begins_.pop_back();
  gap_begins_.emplace_back(gap_count_++, begin);
  if (gap_begins_.size() <= cpus_.size()) return;
  for (Cpu& other : cpus_) other.wait_in_gap = wait_was_in_gap(other);
  gap_begins_.clear();
}

// A loss is reported only when it ends. It may then turn out to overlap the wait before this CPU's current slice.
[[gnu::noinline]] bool Scheduler::wait_was_in_gap(const Cpu& cpu) const {
  const auto earliest = std::lower_bound(gap_begins_.begin(), gap_begins_.end(), std::pair(cpu.gaps_before, unknown));
  return cpu.wait_in_gap || (earliest != gap_begins_.end() && earliest->second < cpu.since);
}

bool Scheduler::settled(Nanos time) {
  if (now_ <= time || wanted_.whole_sleeps) return false;
  for (std::size_t id = 0; id < cpus_.size(); ++id) {
    if (coverage_.has(static_cast<CpuId>(id)) && cpus_[id].since <= time) return false;
    const Wait& held = cpus_[id].wait;
    if (wanted_.waits_with_run && held.task.exists() && known(held.ready) && held.ready <= time) return false;
  }
  for (; wanted_.open_waits && settled_tasks_ < tasks_.size(); ++settled_tasks_) {
    const Task& task = tasks_[static_cast<TaskId>(settled_tasks_)];
    const bool waiting = task.phase == Phase::Queued || task.phase == Phase::Asleep;
    if (waiting && task.ready >= last_gap_end_ && task.ready <= time) return false;
  }
  return true;
}

void Scheduler::peek(const std::function<void(const RecordBatch&, const Outcome&)>& function) {
  RecordBatch open;
  for (std::size_t id = 0; id < cpus_.size(); ++id) {
    const Cpu& cpu = cpus_[id];
    if (!cpu.running || coverage_.per_task) continue;
    open.records.emplace_back(Slice{.begin = known(cpu.since) ? cpu.since : start_,
                                    .end = now_,
                                    .task = cpu.running->ref,
                                    .cpu = static_cast<CpuId>(id),
                                    .prio = cpu.running->prio,
                                    .start = cpu.start});
  }
  tasks_.for_each([&](const Task& task) {
    if (!task.ref.is_idle() && (task.phase == Phase::Queued || task.phase == Phase::Asleep))
      open.records.emplace_back(open_wait(task, now_));
  });
  Outcome outcome{.tasks = std::move(tasks_), .coverage = coverage_, .span = {start_, now_}, .window = {start_, now_}};
  function(open, outcome);
  tasks_ = std::move(outcome.tasks);
}

bool Scheduler::close(Nanos end, std::size_t quota, RecordBatch& out) {
  out_ = &out;
  out.clear();
  if (!known(start_)) return false;
  if (closed_tasks_ == 0) settle_coverage(end);
  for (std::size_t id = 0; closed_tasks_ == 0 && id < cpus_.size(); ++id) {
    Cpu& cpu = cpus_[id];
    if (!cpu.running && !known(cpu.since) && !coverage_.has(static_cast<CpuId>(id))) continue;
    if (!cpu.running || coverage_.per_task) cpu.start = Start::Unknown;
    const Task& task = cpu.running ? *cpu.running : tasks_[TaskId::None];
    Event last{.time = end, .cpu = static_cast<CpuId>(id), .current_prio = task.prio};
    last.state = TaskState::Unknown;
    report_slice(cpu, task, {}, last);
  }
  if (!wanted_.open_waits) return false;
  for (const std::size_t stop = std::min(closed_tasks_ + quota, tasks_.size()); closed_tasks_ < stop; ++closed_tasks_) {
    Task& task = tasks_[static_cast<TaskId>(closed_tasks_)];
    if (task.ref.is_idle()) continue;
    if (task.on_silent_cpu && may_have_run_unseen(task, end)) lose_track(task);
    const bool waiting = task.phase == Phase::Queued || task.phase == Phase::Asleep;
    const bool is_known = waiting && known(emit(open_wait(task, end)).ready);
    if (task.phase == Phase::Unknown || (task.phase == Phase::Queued && !is_known)) doubt_delay(task, end, task.cpu);
  }
  return closed_tasks_ < tasks_.size();
}

}  // namespace timehist
