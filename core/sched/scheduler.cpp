#include "core/sched/scheduler.h"

#include <utility>

namespace timehist {
namespace {

// A sched_waking on another CPU can be logged just before the switch-out of the sleep that it ends. This is the longest
// lead that counts as such a race.
constexpr Nanos early_wake_limit = millisecond;
constexpr Wait no_wait;

}  // namespace

Scheduler::Scheduler(Coverage coverage, Wanted wanted) : coverage_(std::move(coverage)), wanted_(wanted) {
  wanted_.open_waits |= wanted_.waits;
  wanted_.waits_with_run &= wanted_.waits;
  add_cpus(coverage_.cpu_count);
}

void Scheduler::add_cpus(std::size_t count) {
  cpus_.resize(count);
  health_.cpus.resize(count);
}

void Scheduler::follow(EventBatch& ordered, RecordBatch& out) {
  out_ = &out;
  out.clear();
  std::swap(out.payloads, ordered.payloads);
  has_waking_ = ordered.has_waking;
  std::span<const Event> events = ordered.events;
  for (; naming_time_ && !known(start_) && !events.empty(); events = events.subspan(1)) handle(events.first(1));
  if (naming_time_ && !events.empty() && events.back().time > naming_time_->resolve(start_)) {
    const Nanos time = std::exchange(naming_time_, std::nullopt)->resolve(start_);
    const auto later =
        std::partition_point(events.begin(), events.end(), [time](const Event& it) { return it.time <= time; });
    handle({events.begin(), later});
    tasks_.for_each([this](const Task& task) { kept_names_.push_back(task.ref); });
    events = {later, events.end()};
  }
  handle(events);
}

TaskTable Scheduler::take_tasks() {
  for (const TaskRef& kept : kept_names_) {
    if (kept.name != NameId::None) tasks_[kept.id].ref.name = kept.name;
  }
  return std::move(tasks_);
}

[[gnu::flatten, gnu::noinline]] void Scheduler::handle(std::span<const Event> events) {
  constexpr std::ptrdiff_t ahead = 8;
  const bool is_large = tasks_.is_large() || cpus_.size() > 16;
  const Event* const first = events.data();
  const std::ptrdiff_t count = std::ssize(events);
  const Event* const prefetch_until = first + (is_large ? std::max<std::ptrdiff_t>(count - 2 * ahead, 0) : 0);
  for (const Event* event = first; event != first + count; ++event) {
    if (event < prefetch_until) prefetch_for(event[2 * ahead], event[ahead]);
    if (!is_frequent(event->kind) || event->cpu >= started_cpus_) [[unlikely]] {
      handle_rare(*event);
      continue;
    }
    now_ = event->time;
    Cpu& cpu = cpus_[event->cpu];
    event->kind == EventKind::Switch   ? on_switch(cpu, *event)
    : event->kind == EventKind::Waking ? on_wake(cpu, *event)
                                       : on_mark(cpu, *event);
  }
}

// Prefetches in two steps: the look-up entries for a distant event's tasks, and the tasks themselves for a nearer one.
[[gnu::always_inline]] inline void Scheduler::prefetch_for(const Event& far, const Event& near) const {
  tasks_.prefetch_slot(far.tid);
  tasks_.prefetch_task(near.tid);
  if (std::max(far.cpu, near.cpu) >= started_cpus_) return;
  prefetch_object(cpus_[far.cpu]);
  if (const Task* running = cpus_[near.cpu].running) prefetch_object(*running);
}

[[gnu::noinline]] void Scheduler::handle_rare(const Event& event) {
  if (event.kind == EventKind::Fact) return on_fact(event);
  if (is_side_record(event.kind)) return on_side_record(event);
  if (event.cpu >= cpus_.size()) add_cpus(event.cpu + 1);
  if (!known(start_)) start_ = event.time;
  started_cpus_ = cpus_.size();
  now_ = event.time;
  Cpu& cpu = cpus_[event.cpu];
  switch (event.kind) {
    case EventKind::Switch: return on_switch(cpu, event);
    case EventKind::Wakeup:
      coverage_.has_targets = true;
      return has_waking_ ? on_placement(event) : on_wake(cpu, event);
    case EventKind::Waking:
    case EventKind::WakeupNew: return on_wake(cpu, event);
    case EventKind::Migrate: return on_migrate(cpu, event);
    case EventKind::Fork:
      if (event.tid != idle_tid) child_of(current_task(cpu, event), event.tid).ref.name = event.name;
      return;
    case EventKind::Exec: return on_exec(event);
    case EventKind::IrqEntry:
    case EventKind::IrqExit: return on_interrupt(cpu, event);
    case EventKind::Mark: return on_mark(cpu, event);
    case EventKind::Seen: on_seen(cpu, event); return hear(event.cpu, event);
    case EventKind::Unreadable: last_break_ = now_ + 1; return;  // It came after the events so far.
    case EventKind::GapBegin: return on_gap_begin(cpu);
    case EventKind::Lost: return on_lost(cpu, event);
    default: return;
  }
}

void Scheduler::on_switch(Cpu& cpu, const Event& event) {
  const bool expected = cpu.running && cpu.running->ref.tid == event.current;
  if (!expected && event.current == no_tid) [[unlikely]]
    return on_switch_from_unknown(cpu, event);
  Task& previous = expected ? *cpu.running : unexpected_leaver(cpu, event);
  previous.set_name(event.current_name);
  previous.learn_pid(event.current_pid);
  switch_out(previous, event);

  Task& next = task_on(cpu, event.tid);
  next.set_name(event.name);
  if (!cpu.interrupts.empty()) [[unlikely]] {  // A real-time kernel preempts softirqs.
    report_interrupt(cpu, event.cpu);
    cpu.interrupts.clear();
  }
  ++health_.cpus[event.cpu].switches;
  if (cpu.start == Start::Unknown && known(cpu.since)) [[unlikely]]
    ++health_.unknown_runs;
  report_slice(cpu, previous, next.ref, event);
  switch_in(cpu, next, event);
}

// Perfetto's compact form does not say who leaves, which matters at a CPU's first switch and after a loss.
[[gnu::noinline]] void Scheduler::on_switch_from_unknown(Cpu& cpu, const Event& event) {
  if (cpu.running) lose_track(*cpu.running);
  cpu.start = Start::Unknown;
  Task& next = task_on(cpu, event.tid);
  next.set_name(event.name);
  ++health_.cpus[event.cpu].switches;
  if (known(cpu.since)) ++health_.unknown_runs;
  report_slice(cpu, tasks_[TaskId::None], next.ref, event);
  switch_in(cpu, next, event);
}

void Scheduler::report_slice(Cpu& cpu, const Task& task, const TaskRef& next, const Event& event) {
  const bool seen = cpu.start == Start::Seen;
  if (wanted_.waits_with_run) [[unlikely]] {
    cpu.wait.run = seen && next.exists() ? event.time - cpu.since : unknown;
    if (task.ref.id == cpu.wait.task.id) cpu.wait.task = task.ref;
    release_wait(cpu);
  }
  if (!wanted_.slices) return;
  auto& slice = emit<Slice>();
  slice.begin = known(cpu.since) ? cpu.since : start_;
  slice.end = event.time;
  slice.task = task.ref;
  slice.next = next;
  slice.stack = static_cast<StackId>(event.detail);
  slice.cpu = event.cpu;
  slice.prio = event.current_prio;
  slice.next_prio = event.prio;
  slice.state = task.ref.is_idle() ? TaskState::Idle : event.state;
  slice.start = cpu.start;
  slice.prio_in = seen ? cpu.wait.prio : no_prio;
  if (!wanted_.slices_with_wait || !seen) return;
  slice.waker = cpu.wait.waker;
  if (cpu.gaps_before != gap_count_ && wait_was_in_gap(cpu)) [[unlikely]]
    return;
  slice.wait = cpu.wait.wait();
  slice.delay = cpu.wait.delay();
  slice.pre_migration = cpu.pre_migration;
}

[[gnu::noinline]] void Scheduler::release_wait(Cpu& cpu) {
  if (cpu.wait.task.tid > idle_tid) emit(cpu.wait);
  cpu.wait.task = {};
  cpu.wait.run = unknown;
}

void Scheduler::switch_out(Task& task, const Event& event) {
  const bool woken_early = known(task.moved) && now_ - task.moved <= early_wake_limit && !coverage_.partial();
  task.left = now_;
  task.ready = unknown;
  task.moved = unknown;
  task.state = event.state;
  task.prio = event.current_prio;
  task.stack = static_cast<StackId>(event.detail);
  task.cpu = event.cpu;
  task.has_run = true;
  task.phase = Phase::Asleep;
  if (task.ref.is_idle()) return;
  if (is_runnable(event.state)) {
    requeue(task, event.cpu);
    task.waker = {};
    task.phase = Phase::Queued;
    task.ready = now_;
  } else if (is_dead(event.state)) {
    end_life(task);
  } else if (woken_early) {
    task.ready = now_;
  }
}

void Scheduler::switch_in(Cpu& cpu, Task& task, const Event& event) {
  if (task.phase == Phase::Unseen) [[unlikely]]
    on_unannounced_run(cpu, task, event);
  if (task.phase == Phase::Running || ((coverage_.some_cpus || task.on_silent_cpu) && may_have_run_unseen(task, now_)))
      [[unlikely]]
    lose_track(task);
  if (task.state == TaskState::Unknown) [[unlikely]]
    doubt_stranger(task);
  cpu.wait.prio = event.prio;
  if (wanted_.slices_with_wait || wanted_.waits_with_run) {
    describe_wait(task, now_, cpu.wait);
    cpu.wait.cpu = event.cpu;
    const Nanos ready = cpu.wait.ready;
    cpu.pre_migration = !known(ready) ? unknown : task.moved > ready && task.moved < now_ ? task.moved - ready : 0;
  }
  if (!task.ref.is_idle()) {
    if (task.ready < trusted_from_ && task.phase != Phase::Unseen) [[unlikely]] {
      health_.unknown_delays += task.has_run ? 1 : 0;
      doubt_delay(task, now_, event.cpu);
    }
    if (wanted_.waits && !wanted_.waits_with_run) {
      Wait& wait = emit(Wait{.cpu = event.cpu, .prio = event.prio});
      describe_wait(task, now_, wait);
    }
    requeue(task, no_cpu);
  } else {
    cpu.idled_at = now_;
  }
  task.phase = Phase::Running;
  task.cpu = event.cpu;
  task.prio = event.prio;
  task.moved = unknown;
  task.has_run = true;
  task.on_silent_cpu = false;
  cpu.running = &task;
  cpu.since = now_;
  cpu.start = Start::Seen;
  cpu.excused = false;
  cpu.gaps_before = gap_count_;
  cpu.wait_in_gap = false;
  cpu.waking = nullptr;
}

void Scheduler::describe_wait(const Task& task, Nanos end, Wait& wait) const {
  wait.left = task.left >= trusted_from_ ? task.left : unknown;
  wait.ready = task.ready >= trusted_from_ ? task.ready : unknown;
  wait.end = end;
  wait.task = task.ref;
  wait.waker = known(wait.ready) ? task.waker : no_wait.waker;
  wait.stack = task.stack;
  wait.queued_on = task.cpu;
  wait.ready_prio = task.prio;
  wait.state = task.state;
  wait.first = !task.has_run && task.phase == Phase::Queued && !coverage_.partial() &&
               std::max<Nanos>(task.born, 0) >= trusted_from_;
}

Task& Scheduler::current_task(Cpu& cpu, const Event& event) {
  Task* task = cpu.running;
  if (!task || task->ref.tid != event.current) [[unlikely]] {
    if (event.current == no_tid) return tasks_[TaskId::None];  // Some text traces do not say.
    task = &task_on(cpu, event.current);
    if (cpu.intruder != task || cpu.intruder_at < cpu.since)
      std::tie(cpu.intruder, cpu.intruder_at) = std::pair(task, now_);
  }
  task->learn_pid(event.current_pid);
  if (task->ref.name == NameId::None && !task->has_run) [[unlikely]]
    task->ref.name = event.current_name;
  return *task;
}

WakeCause Scheduler::cause_of(const Task& current, const Event& event) {
  if (!is_interrupt(event.context) && current.ref.tid > idle_tid) return WakeCause::Task;
  // sched_wakeup often fires on the target CPU, in an interrupt, whoever asked.
  if (event.kind == EventKind::Wakeup || !current.ref.exists()) return WakeCause::Unknown;
  return event.context == Context::SoftIrq && !current.ref.is_idle() ? WakeCause::SoftIrq : WakeCause::Irq;
}

void Scheduler::describe_waker(const Cpu& cpu, const Task& current, const Event& event, Waker& waker) {
  const bool named = !cpu.interrupts.empty() && cpu.interrupts.back().kind == event.context;
  waker.task = current.ref;
  waker.irq = named ? cpu.interrupts.back().name : NameId::None;
  waker.cpu = event.cpu;
  waker.cause = cause_of(current, event);
  waker.soft = event.context == Context::SoftIrq;
  waker.presumed =
      event.context == Context::Unknown && waker.cause == WakeCause::Task && event.kind != EventKind::WakeupNew;
}

void Scheduler::on_wake(Cpu& cpu, const Event& event) {
  if (event.tid == idle_tid) [[unlikely]]
    return;
  const Task& current = current_task(cpu, event);

  Task& task = event.kind == EventKind::WakeupNew ? child_of(current, event.tid) : tasks_.live(event.tid);
  task.set_name(event.name);
  if (event.kind == EventKind::WakeupNew) {
    task.born = now_;
  } else {
    ++health_.wakeups;
  }
  if (wanted_.wakeups) {
    Wakeup& wakeup =
        emit(Wakeup{now_, task.ref, {}, event.prio, current.prio, checked_cpu(event.detail), event.context});
    describe_waker(cpu, current, event, wakeup.waker);
  }

  if (task.phase == Phase::Running) {
    if (event.kind == EventKind::Waking && event.cpu != task.cpu) {
      task.moved = now_;
      describe_waker(cpu, current, event, task.waker);
    }
    return;
  }
  const CpuId target = checked_cpu(event.detail);
  const bool silent = is_silent(target);
  if (silent && event.kind == EventKind::Waking) [[unlikely]]
    check_last_cpu(task, target);
  if (coverage_.some_cpus && !coverage_.has(target)) lose_track(task);  // It was there unseen.
  if (task.phase == Phase::Queued) [[unlikely]] {
    const bool preempted = task.waker.cause == WakeCause::None;
    if (preempted && task.ready >= trusted_from_) return;
    if (is_silent(task.cpu)) leave_out(task.cpu);
    doubt_delay(task, now_, task.cpu);
    task.left = unknown;  // It ran unseen.
  }
  requeue(task, target);
  task.on_silent_cpu = silent;
  task.phase = Phase::Queued;
  task.ready = now_;
  task.cpu = target;
  task.prio = event.prio;
  describe_waker(cpu, current, event, task.waker);
  cpu.waking = event.kind == EventKind::Waking ? &task : nullptr;
  cpu.waking_at = now_;
}

// sched_waking names the CPU that the thread last ran on, and the sched_wakeup after it the one that it is to run on.
void Scheduler::on_placement(const Event& event) {
  Task* task = tasks_.latest(event.tid);
  if (!task || task->phase != Phase::Queued || task->waker.cause == WakeCause::None) return;
  const CpuId target = checked_cpu(event.detail);
  if (task->ready >= last_gap_end_) requeue(*task, target);
  task->cpu = target;
  task->on_silent_cpu = is_silent(target);
}

void Scheduler::on_migrate(Cpu& cpu, const Event& event) {
  if (event.tid == idle_tid) return;
  const Task& mover = current_task(cpu, event);
  Task& task = tasks_.live(event.tid);
  task.set_name(event.name);
  const CpuId from = moved_from(event);
  const CpuId to = moved_to(event);
  if (wanted_.migrations) {
    const bool placement = cpu.waking == &task && now_ - cpu.waking_at <= placement_limit;
    emit(Migration{now_, task.ref, mover.ref, event.cpu, from, to, event.prio, mover.prio, placement});
  }
  if (cpu.waking == &task) cpu.waking = nullptr;
  if (task.phase == Phase::Running) return;
  if (is_silent(from)) check_last_cpu(task, from);
  if (task.on_silent_cpu && may_have_run_unseen(task, now_)) lose_track(task);
  if (task.phase == Phase::Queued && task.ready >= last_gap_end_) requeue(task, to);
  task.moved = now_;
  task.cpu = to;
  task.on_silent_cpu = is_silent(to);
  if (!coverage_.has(from) || !coverage_.has(to)) lose_track(task);
}

// Notes that a thread stops being queued where it was, and joins the queue of `to`. Call it before the task changes.
void Scheduler::requeue(const Task& task, CpuId to) {
  if (!wanted_.queues || open_gaps_ > 0) return;
  const bool counted = task.phase == Phase::Queued && task.ready >= last_gap_end_;
  const CpuId from = counted ? task.cpu : no_cpu;
  if (from != to) report_queues(from, to, Sight::Kept);
}

[[gnu::noinline]] void Scheduler::lose_track(Task& task) {
  if (task.phase == Phase::Running) {
    if (wanted_.waits_with_run) release_wait(cpus_[task.cpu]);
    cpus_[task.cpu].running = nullptr;
    cpus_[task.cpu].start = Start::Unknown;
  }
  requeue(task, no_cpu);
  if (task.phase != Phase::Unknown) task.unseen_since = earliest_ready(task);
  task.phase = Phase::Unknown;
  task.state = TaskState::Unknown;
  task.left = task.ready = task.moved = unknown;
}

void Scheduler::on_interrupt(Cpu& cpu, const Event& event) {
  if (!cpu.interrupts.empty()) report_interrupt(cpu, event.cpu);
  cpu.interrupt_since = now_;
  // Those that this one cannot be inside of have ended, though their exits may be lost.
  while (!cpu.interrupts.empty() && !can_nest(event.context, cpu.interrupts.back().kind)) cpu.interrupts.pop_back();
  if (event.kind == EventKind::IrqEntry) cpu.interrupts.push_back({event.name, event.context});
}

[[gnu::noinline]] void Scheduler::report_interrupt(const Cpu& cpu, CpuId id) {
  const OpenInterrupt& innermost = cpu.interrupts.back();
  emit(Interrupt{cpu.interrupt_since, now_, innermost.name, id, innermost.kind});
}

// Only some passes read facts and marks, so they must not add to the task table.
void Scheduler::on_fact(const Event& event) {
  const auto ref_of = [this](Tid tid) {
    const Task* task = tid > idle_tid ? tasks_.latest(tid) : nullptr;
    return task ? task->ref : TaskRef{.tid = tid};
  };
  Fact fact{fact_of(event), event.time, ref_of(event.tid), ref_of(event.current), event.cpu, event.context};
  coverage_.facts.set(index_of(fact.kind));
  if (event.tid == whoever_runs) {
    const Task* running = event.cpu < cpus_.size() ? cpus_[event.cpu].running : nullptr;
    if (!running || running->ref.tid == idle_tid) return;
    fact.task = fact.running = running->ref;
  }
  if (wanted_.facts) emit(fact);
}

void Scheduler::on_mark(const Cpu& cpu, const Event& event) {
  const Task* task = event.current == idle_tid ? cpu.idle : tasks_.latest(event.current);
  TaskRef ref = task ? task->ref : TaskRef{TaskId::None, event.current, event.current_pid, event.current_name};
  if (event.name != NameId::None) ref.name = event.name;
  emit(Mark{now_, ref, event.detail, event.cpu, task ? task->prio : no_prio, event.context, open_gaps_ > 0});
}

}  // namespace timehist
