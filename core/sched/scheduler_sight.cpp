// The scheduler's rules for what may have happened unseen: on a CPU that was not recorded, or where switches are
// missing.
//
// Only perf.data says which CPUs and tasks it covers. In other formats a CPU that has had no event yet is "silent": it
// may be idle, held by one task, or not recorded. What becomes of the threads that are sent there tells which.
#include <algorithm>

#include "core/sched/scheduler.h"

namespace timehist {
namespace {

// A CPU that is recorded shows an event within this time of being given a thread, unless one task holds it throughout.
constexpr Nanos time_to_show_up = 10 * millisecond;

}  // namespace

void Scheduler::hear(CpuId id, const Event& first) {
  if (coverage_.stated) return;
  heard_[id] = true;
  Cpu& cpu = cpus_[id];
  cpu.heard_at = now_;
  cpu.joined_unseen = first.current == idle_tid || (first.current > idle_tid && !cpu.running);
  if (!coverage_.some_cpus) return;
  coverage_.cpus.resize(std::max<std::size_t>(coverage_.cpus.size(), id + 1));
  coverage_.cpus[id] = true;
  if (!left_out_[id]) return;
  // It was recorded after all, so its first events were overwritten.
  left_out_[id] = false;
  if (left_out_.none()) {
    coverage_.cpus.clear();
    coverage_.some_cpus = false;
  }
  if (!cpu.excused) on_lost(cpu, {.time = now_, .cpu = id});
}

// From now on every silent CPU counts as not recorded.
void Scheduler::leave_out(CpuId id) {
  if (left_out_[id]) return;
  left_out_[id] = true;
  if (std::exchange(coverage_.some_cpus, true)) return;
  coverage_.cpus.resize(cpus_.size());
  for (std::size_t other = 0; other < cpus_.size(); ++other) coverage_.cpus[other] = heard_[other];
}

// The kernel says that the thread was last on a silent CPU. If we saw it last on another, that CPU took it unseen.
[[gnu::noinline]] void Scheduler::check_last_cpu(const Task& task, CpuId id) {
  if (task.has_run && task.cpu != id && task.phase != Phase::Unknown) leave_out(id);
}

// A CPU that was not recorded can pull a queued thread without any event on the recorded CPUs. The only sign is that
// the CPU where the thread was queued went idle.
bool Scheduler::may_have_run_elsewhere(const Task& task) const {
  if (!coverage_.has(task.cpu)) return true;
  return task.phase == Phase::Queued && task.cpu < cpus_.size() &&
         cpus_[task.cpu].idled_at > task.ready + placement_limit;
}

// For a thread whose stay in its CPU's queue ends at `time`.
[[gnu::noinline]] bool Scheduler::may_have_run_unseen(const Task& task, Nanos time) {
  if (task.ref.is_idle()) return false;
  if (task.on_silent_cpu && task.phase == Phase::Queued) {
    const Nanos since = std::max(task.ready, task.moved);
    if (is_silent(task.cpu)) {
      if (time - since > time_to_show_up) leave_out(task.cpu);
      if (time - since > placement_limit) return true;
    } else if (const Cpu& cpu = cpus_[task.cpu]; cpu.joined_unseen && cpu.heard_at - since > time_to_show_up) {
      return true;
    }
  }
  return coverage_.some_cpus && may_have_run_elsewhere(task);
}

// The thread that we expected left unseen, and the one that leaves now came in unseen.
void Scheduler::on_broken_chain(const Cpu& cpu, const Task& leaver, const Event& event) {
  ++health_.cpus[event.cpu].broken_chains;
  last_break_ = now_;
  if (cpu.running) doubt(*cpu.running, Doubt::About::RunTime, {cpu.since, now_}, event.cpu);
  const bool showed_itself = cpu.intruder == &leaver && cpu.intruder_at >= cpu.since;
  if (!leaver.ref.is_idle()) doubt_delay(leaver, showed_itself ? cpu.intruder_at : now_, event.cpu);
  doubt(leaver, Doubt::About::RunTime, {cpu.since, now_}, event.cpu);
  if (!wanted_.breaks || coverage_.partial()) return;
  Break& missing =
      emit(Break{now_, cpu.running ? cpu.running->ref : TaskRef{}, {.cpu = event.cpu, .prio = event.current_prio}});
  if (leaver.phase == Phase::Queued) describe_wait(leaver, now_, missing.wait);
}

// A recording of some tasks shows another task only when a recorded one wakes it or switches to it. It may have run
// between those two events, so its delay is unknown.
[[gnu::noinline]] void Scheduler::doubt_stranger(Task& task) {
  if (task.phase == Phase::Queued && !known(task.born) && (coverage_.per_task || task.ready < last_break_))
    lose_track(task);
}

// Draws the conclusions about coverage that need the whole trace.
void Scheduler::settle_coverage(Nanos end) {
  if (coverage_.stated) return;
  tasks_.for_each([&](const Task& task) {
    if (task.on_silent_cpu) may_have_run_unseen(task, end);
  });
  // In a recording of some tasks, each is seen to leave a CPU but seldom to get one, so many chains are broken.
  constexpr std::uint64_t too_many_for_chance = 20;
  const std::uint64_t broken = health_.total(&CpuHealth::broken_chains);
  coverage_.per_task = broken >= too_many_for_chance && 4 * broken > health_.total(&CpuHealth::switches);
}

Nanos Scheduler::earliest_ready(const Task& task) const {
  if (task.phase == Phase::Unknown) return task.unseen_since;
  return std::max({task.phase == Phase::Running ? cpus_[task.cpu].since : task.left, task.ready, task.born, start_});
}

// The latest time up to `time` at which the CPU is known to have been idle.
Nanos Scheduler::last_idle(const Cpu& cpu, Nanos time) {
  return cpu.running && cpu.running->ref.is_idle() ? time : cpu.idle ? cpu.idle->left : unknown;
}

void Scheduler::doubt(const Task& task, Doubt::About about, Interval stretch, CpuId id) {
  out_->doubts.push_back({stretch, task.ref, id, task.prio, about});
}

// The thread may have been waiting for a CPU up to `end`.
[[gnu::noinline]] void Scheduler::doubt_delay(const Task& task, Nanos end, CpuId id) {
  Nanos begin = earliest_ready(task);
  // If the thread was not seen to join a run queue, assume that it was not waiting while its CPU was idle.
  if (task.phase != Phase::Queued && task.cpu < cpus_.size()) begin = std::max(begin, last_idle(cpus_[task.cpu], end));
  const bool slept =
      task.phase == Phase::Asleep || (task.phase == Phase::Queued && task.waker.cause != WakeCause::None);
  doubt(task, slept ? Doubt::About::DelayAfterSleep : Doubt::About::Delay, {std::min(begin, end), end}, id);
}

}  // namespace timehist
