#include "core/why/history/historian.h"

#include <limits>

#include "core/why/terms/thresholds.h"

namespace timehist {
namespace {

Ender ender_by_interrupt(std::string_view name, bool soft) {
  if (name == "NET_RX") return Ender::Network;
  if (name == "local_timer" || name == "arch_timer" || name == "TIMER" || name == "HRTIMER") return Ender::Timer;
  return soft ? Ender::SoftIrq : Ender::HardIrq;
}

template <typename T>
StableVector<T> copy_of(const StableVector<T>& items) {
  StableVector<T> copy;
  for (std::size_t index = 0; index < items.size(); ++index) copy.emplace_back() = items[index];
  return copy;
}

}  // namespace

Wanted Historian::wanted() const {
  return {.slices = true,
          .waits = true,
          .migrations = with_cpus_,
          .interrupts = true,
          .breaks = true,
          .facts = true,
          .whole_sleeps = true};
}

[[gnu::flatten]] void Historian::consume(const RecordBatch& batch) { batch.visit(*this, threads_); }

Historian::Details& Historian::details_of(Thread& thread) {
  if (thread.details == 0) {
    details_.emplace_back();
    thread.details = static_cast<std::uint32_t>(details_.size());
  }
  return details_[thread.details - 1];
}

void Historian::hold(const Slice& slice) {
  Hold& last = cpus_.ensure(slice.cpu).last;
  const bool is_known = slice.start != Start::Unknown;
  const bool idle = is_known && slice.task.is_idle();
  last = {slice.end, last.idle_so_far + (idle ? slice.end - slice.begin : 0), is_known ? slice.task.id : TaskId::None,
          slice.prio_in == no_prio ? slice.prio : std::min(slice.prio_in, slice.prio), idle};
  history_.holds.add(slice.cpu, last);
}

void Historian::on(const Slice& slice) {
  if (with_cpus_) hold(slice);
  if (slice.task.tid <= idle_tid) return;
  Thread& thread = threads_.ensure(index_of(slice.task.id));
  Turn& turn = thread.turn;
  if (slice.start != Start::Seen) [[unlikely]] {
    if (thread.has_wait) end_turn(slice.task.id, thread, turn.in);
    if (!turn.came_unseen) turn.in = slice.start == Start::BeforeTrace ? slice.begin : unknown;
    if (!known(turn.in) && !known(turn.ready) && !is_runnable(turn.state))
      turn.ready = std::max(slice.begin, std::exchange(turn.left, unknown));
    turn.cpu = slice.cpu;
    turn.prio = slice.prio;
  }
  thread.selected |= turn.run_selected = filter_.shows(slice);
  end_turn(slice.task.id, thread, slice.end);
  turn.left = slice.end;
  turn.state = slice.state;
  if (thread.details == 0 && slice.stack == StackId::None) return;

  Details& details = details_of(thread);
  details.present = details.next;
  if (slice.stack != StackId::None) details.present.stack = slice.stack;
  details.next.owned = false;
  if (!details.next_lasts && !is_runnable(slice.state))
    details.next = {.kernel_lock = details.next.kernel_lock, .reclaiming = details.next.reclaiming};
}

void Historian::on(const Wait& wait) {
  Thread& thread = threads_.ensure(index_of(wait.task.id));
  Turn& turn = thread.turn;
  if (thread.has_wait) [[unlikely]]
    end_turn(wait.task.id, thread, turn.in);
  // A missing switch may hide a short run, but hardly the end of a hang.
  turn.unsure = wait.open && !known(wait.left) && !known(wait.ready) && turn.left > last_gap_end_ &&
                !is_runnable(turn.state) && wait.state == turn.state;
  turn.older = wait.first && known(wait.ready);
  if (!turn.unsure) turn.left = turn.older ? filter_.trace_start() : wait.left;
  turn.ready = wait.ready;
  turn.in = wait.end;
  turn.cpu = wait.cpu;
  turn.prio = std::max(wait.prio, wait.ready_prio);
  turn.state = wait.state;
  turn.open = wait.open;
  thread.selected |= turn.wait_selected = filter_.shows(wait);
  if (wait.waker.cause != WakeCause::None) describe_ender(wait.waker, wait.ready, turn);
  thread.has_wait = true;
  if (!with_cpus_ || wait.cpu == no_cpu) return;
  turn.behind = cpus_.ensure(wait.cpu).last.task;
  if (known(wait.ready) && wait.queued_on != wait.cpu && wait.queued_on != no_cpu) [[unlikely]] {
    history_.moves.add(index_of(wait.task.id), {wait.end, wait.queued_on});
    turn.moved = true;
  }
}

[[gnu::noinline]] void Historian::on(const Break& missing) {
  if (const TaskRef& task = missing.vanished; task.tid > idle_tid) {
    Thread& thread = threads_.ensure(index_of(task.id));
    const Turn last = thread.turn;
    if (thread.has_wait) {
      end_turn(task.id, thread, last.in);
      thread.turn = {.left = last.in, .cpu = last.cpu, .prio = last.prio, .state = TaskState::Runnable};
      end_turn(task.id, thread, missing.time);
    }
  }
  const Wait& wait = missing.wait;
  if (wait.task.tid <= idle_tid || !known(wait.ready)) return;
  on(wait);
  Thread& thread = threads_[index_of(wait.task.id)];
  thread.has_wait = false;
  thread.turn.in = unknown;
  thread.turn.came_unseen = true;
  // A sample shows by when it had come in.
  const Nanos sampled = thread.details != 0 ? details_of(thread).first_sample : unknown;
  if (sampled <= wait.ready) return;
  end_turn(wait.task.id, thread, sampled);
  thread.turn = {.in = sampled, .state = TaskState::Runnable, .came_unseen = true};
}

void Historian::describe_ender(const Waker& waker, Nanos time, Turn& turn) {
  turn.woken_by = static_cast<std::uint32_t>(waker.task.id);
  if (waker.cause == WakeCause::Task) [[likely]] {
    turn.ender = waker.presumed ? Ender::LikelyTask : Ender::Task;
    return;
  }
  const std::string_view irq = history_.names[waker.irq];
  turn.ender = waker.cause == WakeCause::Unknown ? Ender::Unknown : ender_by_interrupt(irq, waker.soft);
  if (waker.cause == WakeCause::SoftIrq) {
    const bool for_device = cpus_.ensure(waker.cpu).device_softirq.contains(time);
    if (history_.names[waker.task.name].starts_with("ksoftirqd/") && turn.ender != Ender::Timer) {
      turn.ender = Ender::Sender;
    } else if (!for_device && (irq.empty() || turn.ender == Ender::Network)) {
      turn.ender = irq.empty() ? Ender::SoftIrqOn : Ender::Sender;
    }
  }
  if (!may_be_task(turn.ender)) turn.woken_by = static_cast<std::uint32_t>(waker.irq);
}

void Historian::end_turn(TaskId id, Thread& thread, Nanos end) {
  Turn& turn = thread.turn;
  turn.end = end;
  if (thread.details != 0) add_details(id, details_of(thread), turn);
  history_.turns.add(index_of(id), turn);
  turn = {};
  thread.has_wait = false;
}

[[gnu::noinline]] void Historian::add_details(TaskId id, Details& details, Turn& turn) {
  details.first_sample = unknown;
  if (details.next_lasts && turn.state == TaskState::Blocked) {
    // Of many such sleeps in one call or fault, a recorder takes the chain of only a few.
    StackId& stack = details.present.stack;
    details.blocked_at = stack = stack == StackId::None ? details.blocked_at : stack;
    details.present.blocked = true;
  }
  turn.site = history_.sites.intern(std::exchange(details.present, {}), known(turn.left) ? turn.left : turn.end);
  const Nanos since_fired = elapsed(std::exchange(details.fired_at, unknown), turn.ready);
  if (turn.slept() && !is_task(turn.ender) && Interval{0, threshold::timer_to_wakeup}.contains(since_fired)) {
    const Nanos late = std::min(details.lateness + since_fired, turn.sleep().length());
    turn.late = static_cast<std::uint32_t>(std::min<Nanos>(late, std::numeric_limits<std::uint32_t>::max()));
    if (may_be_task(turn.ender)) turn.woken_by = 0;
    turn.ender = Ender::Timer;
    turn.timed = true;
  }

  if (details.timeouts > 0 && !(turn.slept() && history_.sites.is_same_wait(details.timeout_site, turn.site)))
    details.timeouts = 0;
  if (details.timeouts > 0 && turn.ender == Ender::Task) {
    history_.turns.change_last(index_of(id), details.timeouts, [&turn](Turn& earlier) {
      earlier.timed_out = true;
      earlier.woken_by = turn.woken_by;
    });
  }
  const bool went_back = turn.slept() && may_be_timer(turn.ender) && turn.run().length() < threshold::barely_ran;
  details.timeouts = went_back ? details.timeouts + 1 : 0;
  details.timeout_site = turn.site;
}

void Historian::on(const Migration& migration) {
  if (migration.placement) return;
  history_.moves.add(index_of(migration.task.id), {migration.time, migration.from});
  threads_.ensure(index_of(migration.task.id)).turn.moved = true;
}

[[gnu::noinline]] void Historian::on(const Interrupt& interrupt) {
  Cpu& cpu = cpus_.ensure(interrupt.cpu);
  const bool soft = interrupt.kind == Context::SoftIrq;
  const Nanos begin = std::max(interrupt.begin, cpu.interrupted_until);
  if (interrupt.end <= begin) return;
  cpu.interrupted_until = interrupt.end;
  if (with_cpus_) history_.interrupts.add(interrupt.cpu, {interrupt.end, begin, interrupt.name, soft});
  if (!soft && ender_by_interrupt(history_.names[interrupt.name], false) != Ender::Timer) {
    cpu.device_softirq = {interrupt.end, interrupt.end};
  } else if (begin - cpu.device_softirq.end <= threshold::interrupt_to_softirq) {
    cpu.device_softirq.end = interrupt.end;
  }
}

void Historian::on(const Gap& gap) {
  history_.gaps.add(0, {.end = gap.end, .begin = gap.begin, .cpu = gap.cpu});
  last_gap_end_ = gap.end;
  slices_.forget();
}

void Historian::note(const Fact& fact, TaskId other) {
  if (fact.task.exists()) history_.thread_notes.add(index_of(fact.task.id), {fact, fact.time, other});
}

void Historian::on_timer(const Fact& fact, Nanos lateness, std::uint32_t slack) {
  if (!fact.task.exists()) return;
  Details& details = details_of(threads_.ensure(index_of(fact.task.id)));
  details.fired_at = fact.time;
  details.lateness = std::clamp<Nanos>(lateness, 0, fact.time);
  Fact late = fact;
  static_cast<FactBody&>(late) = {FactKind::TimerSlack, slack};
  history_.traits.add_to_thread(late);
}

[[gnu::noinline]] void Historian::on(const Fact& fact) {
  history_.fact_kinds.set(index_of(fact.kind));
  switch (fact.kind) {
    case FactKind::Policy:
    case FactKind::DeadlineLimit:
    case FactKind::Affinity:
    case FactKind::TimerSlack:
    case FactKind::Autogroup:
    case FactKind::CpuGroup:
    case FactKind::MemoryGroup:
    case FactKind::FreezerGroup:
    case FactKind::InnerPid:
    case FactKind::Program: return history_.traits.add_to_thread(fact);
    case FactKind::Quota:
    case FactKind::Weight:
    case FactKind::MemoryLimit:
    case FactKind::AtMemoryLimit:
    case FactKind::Frozen: return history_.traits.add_to_group(fact);
    case FactKind::IdleState:
    case FactKind::Steal: return history_.cpu_notes.add(fact.cpu, {fact, fact.time});
    case FactKind::Frequency: return;
    case FactKind::SliceBegin:
    case FactKind::SliceEnd: return slices_.on(fact);
    case FactKind::Noise:
      return on(Interrupt{fact.time - static_cast<Nanos>(std::min<std::uint64_t>(fact.value, fact.time)), fact.time,
                          fact.name(), fact.cpu, fact.extra != 0 ? Context::SoftIrq : Context::HardIrq});
    case FactKind::Signal:
      return note(fact,
                  fact.context == Context::Task || fact.context == Context::Unknown ? fact.running.id : TaskId::None);
    case FactKind::Sample:
      if (fact.task.exists()) {
        Nanos& first = details_of(threads_.ensure(index_of(fact.task.id))).first_sample;
        if (!known(first)) first = fact.time;
      }
      return note(fact);
    case FactKind::Faults:
    case FactKind::Priority:
    case FactKind::Throttled: return note(fact);
    case FactKind::TimerLate: return on_timer(fact, static_cast<Nanos>(fact.value), fact.extra);
    case FactKind::TimerFired:
      if (const auto timer = timers_.find(fact.id); timer != timers_.end()) {
        Fact fired = fact;
        fired.task = timer->second;
        timers_.erase(timer);
        const Details& details = details_of(threads_.ensure(index_of(fired.task.id)));
        on_timer(fired, static_cast<Nanos>(fact.value - details.timer_due), details.slack);
      }
      return;
    default:
      if (fact.task.exists()) on_activity(fact, details_of(threads_.ensure(index_of(fact.task.id))));
  }
}

void Historian::on_activity(const Fact& fact, Details& details) {
  SiteEvidence& next = details.next;
  SiteEvidence& present = details.present;
  switch (fact.kind) {
    case FactKind::Call:
    case FactKind::Site:
      next = {.object = fact.value,
              .caller = fact.kind == FactKind::Site && fact.name() != NameId::None ? next.caller : StackId::None,
              .call = fact.name(),
              .argument = fact.extra,
              .has_call = true,
              .kernel_lock = next.kernel_lock,
              .reclaiming = next.reclaiming,
              .owned = next.owned};
      details.next_lasts = fact.kind == FactKind::Site;
      details.blocked_at = StackId::None;
      break;
    case FactKind::Caller: next.caller = fact.stack(); break;
    case FactKind::SleepStack: present.stack = fact.stack(); break;
    case FactKind::SleepReason:
      present.function = fact.name();
      present.io = fact.extra != 0;
      break;
    case FactKind::AsleepBefore: details.asleep_before = true; break;
    case FactKind::LockOwner:
      (fact.task.id == fact.running.id ? next : present).owned = true;
      note(fact);
      break;
    case FactKind::KernelLock:
      next.kernel_lock = fact.value != 0;
      next.object = fact.value;
      break;
    case FactKind::Reclaim:
      next.reclaiming = fact.name() != NameId::None;
      note(fact);
      break;
    case FactKind::TimerSet:
      details.timer_due = static_cast<Nanos>(fact.value);
      details.slack = fact.extra;
      timers_[fact.id] = fact.task;
      break;
    default: break;
  }
  // A thread that has slept since before the trace had no switch-out to make its next site the present one.
  if (details.asleep_before && !known(threads_[index_of(fact.task.id)].turn.in) &&
      !known(threads_[index_of(fact.task.id)].turn.left)) {
    const SiteEvidence told = present;
    present = next;
    present.stack = told.stack;
    present.owned |= told.owned;
  }
}

void Historian::finish(const Outcome& outcome) {
  history_.fact_kinds |= outcome.coverage.facts;
  history_.complete(outcome.tasks);
  slices_.finish(outcome);
  history_.selected.resize(outcome.tasks.size());
  for (std::size_t i = 1; i < outcome.tasks.size(); ++i) {
    Thread& thread = threads_.ensure(i);
    const Task& task = outcome.tasks[static_cast<TaskId>(i)];
    const bool is_unseen = task.phase == Phase::Unseen;
    if (is_unseen) thread.selected = filter_.shows(task.ref, task.prio);
    if (is_unseen && thread.details != 0 && details_of(thread).asleep_before) {
      thread.has_wait = true;
      thread.turn = {.left = outcome.span.begin,
                     .in = outcome.span.end,
                     .state = TaskState::Sleeping,
                     .wait_selected = thread.selected,
                     .open = true,
                     .older = true};
    }
    if (thread.has_wait) end_turn(task.ref.id, thread, thread.turn.in);
    history_.selected[i] = thread.selected;
  }
}

void Historian::finish_for_now(const RecordBatch& open, const Outcome& outcome, const std::function<void()>& ask) {
  auto before = std::tuple(copy_of(threads_), copy_of(details_), copy_of(cpus_));
  const std::array marks{history_.turns.marks(), history_.holds.marks(), history_.moves.marks(),
                         history_.slices.marks()};
  consume(open);
  finish(outcome);
  history_.outcome = &outcome;
  ask();
  history_.outcome = nullptr;
  history_.turns.rewind(marks[0]);
  history_.holds.rewind(marks[1]);
  history_.moves.rewind(marks[2]);
  history_.slices.rewind(marks[3]);
  std::tie(threads_, details_, cpus_) = std::move(before);
}

}  // namespace timehist
