// What the scheduler concluded. Records stand alone, so that a view never reads the scheduler's state.
//
//      left               ready              begin              end
//   ----|------------------|------------------|-----------------|---->
//       |<--------------- Wait -------------->|<---- Slice ---->|
//                          |<----- delay ---->|
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "core/base/stable_vector.h"
#include "core/model/event_batch.h"

namespace timehist {

// A thread as it was known at one moment. Each CPU has an idle task of its own.
struct TaskRef {
  TaskId id = TaskId::None;
  Tid tid = no_tid;
  Tid pid = no_tid;
  NameId name = NameId::None;

  bool exists() const { return id != TaskId::None; }
  bool is_idle() const { return tid == idle_tid; }
  Tid process() const { return pid != no_tid ? pid : tid; }  // A thread stands for its process if that is not known.
  bool operator==(const TaskRef&) const = default;
};

enum class WakeCause : std::uint8_t {
  None,     // No wake-up was seen, or none was needed.
  Task,     // By the waker's task.
  SoftIrq,  // In a softirq, where the task is only a possible sender.
  Irq,      // By an interrupt. The task is the one that it landed on, and innocent.
  Unknown,  // The trace cannot tell who asked.
};

// Empty where there is no cause to name.
constexpr std::string_view wake_cause_name(WakeCause cause) {
  switch (cause) {
    case WakeCause::Task: return "task";
    case WakeCause::SoftIrq: return "softirq";
    case WakeCause::Irq: return "irq";
    case WakeCause::None:
    case WakeCause::Unknown: break;
  }
  return "";
}

struct Waker {
  TaskRef task;
  NameId irq = NameId::None;  // The interrupt's name, if interrupts are recorded and wanted.
  CpuId cpu = no_cpu;
  WakeCause cause = WakeCause::None;
  bool soft : 1 = false;      // The interrupt was a softirq, also if it landed on the idle task.
  bool presumed : 1 = false;  // The trace does not mark interrupts, so one may have done it while the task ran.

  bool may_be_task() const { return cause == WakeCause::Task || cause == WakeCause::SoftIrq; }
};

// How much is known of the moment at which a slice began.
enum class Start : std::uint8_t {
  Seen,
  BeforeTrace,  // The task has held the CPU since the span began.
  Unknown,      // The task is the one that left; who ran since `begin` is not known.
};

// A CPU's time from one switch to the next. A recorded CPU's slices cover the whole trace, with no overlap.
struct Slice {
  Nanos begin = 0;
  Nanos end = 0;
  Nanos wait = unknown;
  Nanos delay = unknown;
  Nanos pre_migration = unknown;  // The part of the delay before the last migration.
  TaskRef task;
  TaskRef next;  // Does not exist if the trace ends first.
  Waker waker;
  StackId stack = StackId::None;
  CpuId cpu = 0;
  Prio prio_in = no_prio;
  Prio prio = no_prio;
  Prio next_prio = no_prio;
  TaskState state = TaskState::Unknown;
  Start start = Start::Unknown;

  bool is_row() const { return next.exists(); }
  Prio filtered_prio() const { return prio_in != no_prio ? prio_in : prio; }  // That of the wait before it.
  Nanos run() const { return start == Start::Seen && is_row() ? end - begin : unknown; }
  Interval interval() const { return {begin, end}; }
};

// A thread's time off the CPUs, reported at the switch-in that ends it.
struct Wait {
  Nanos left = unknown;
  Nanos ready = unknown;
  Nanos end = 0;
  Nanos run = unknown;  // Of the slice that follows; only with Wanted::waits_with_run.
  TaskRef task;
  Waker waker;
  StackId stack = StackId::None;  // Where it left the CPU.
  CpuId cpu = no_cpu;             // That it came in on.
  CpuId queued_on = no_cpu;       // At the end. A trace without migrations does not show the move from there to `cpu`.
  Prio prio = no_prio;
  Prio ready_prio = no_prio;             // When it became runnable.
  TaskState state = TaskState::Unknown;  // In which it left.
  bool first = false;                    // It has not run before: until `ready` it was asleep, or not yet forked.
  bool open = false;                     // The trace ended first, so the figures are lower bounds.

  Nanos wait() const { return elapsed(left, end); }
  Nanos delay() const { return elapsed(ready, end); }
  bool preempted() const { return is_runnable(state) && waker.cause == WakeCause::None; }
  // The end of the sleep, which is unknown if the thread came back with no wake-up seen.
  Nanos woken() const { return open && !known(ready) ? end : ready; }
  Nanos sleep() const { return is_runnable(state) ? unknown : elapsed(left, woken()); }
};

struct Wakeup {
  Nanos time = 0;
  TaskRef task;
  Waker waker;
  Prio prio = no_prio;
  Prio waker_prio = no_prio;
  CpuId target = no_cpu;  // As the event says; for sched_waking that is the CPU that it last ran on.
  Context context = Context::Unknown;
};

struct Migration {
  Nanos time = 0;
  TaskRef task;
  TaskRef mover;
  CpuId cpu = 0;
  CpuId from = no_cpu;
  CpuId to = no_cpu;
  Prio prio = no_prio;
  Prio mover_prio = no_prio;
  bool placement = false;  // The choice of a CPU during a wake-up: the thread never queued on `from`.
};

// Events were lost on a CPU.
struct Gap {
  Nanos begin = 0;
  Nanos end = 0;
  std::uint32_t count = 0;  // 0 if not known.
  CpuId cpu = 0;
};

// Switches are missing on a CPU, with no loss reported. The Slice that shows it comes next.
struct Break {
  Nanos time = 0;
  TaskRef vanished;  // The task that was last seen to come in there, if it has not been seen since.
  Wait wait;         // Of the task that leaves now, if it was seen to be queued. It ended at `time` or earlier.
};

// An interrupt took time out of the slice that is reported next on this CPU. They never overlap.
struct Interrupt {
  Nanos begin = 0;
  Nanos end = 0;
  NameId name = NameId::None;
  CpuId cpu = 0;
  Context kind = Context::HardIrq;
};

// Whether the run queues can be seen. They cannot while any CPU is losing events. NeverHad means that a CPU turned out
// to have lost its first events, so everything said about the queues so far is void.
enum class Sight : std::uint8_t { Kept, Lost, Regained, NeverHad };

// A runnable thread left one run queue, joined one, or both. A Gap empties every queue.
struct QueueChange {
  Nanos time = 0;
  CpuId from = no_cpu;
  CpuId to = no_cpu;
  Sight sight = Sight::Kept;
  std::uint32_t records_before = 0;  // In its batch.
};

// A run time or delay that is unknown because events are missing, with the stretch in which it must lie.
struct Doubt {
  enum class About : std::uint8_t { RunTime, DelayAfterSleep, Delay };

  Interval stretch;  // The figure is no longer than this.
  TaskRef task;
  CpuId cpu = no_cpu;
  Prio prio = no_prio;
  About about = About::Delay;

  bool is_delay() const { return about != About::RunTime; }
};

// A tracepoint that the user asked for.
struct Mark {
  Nanos time = 0;
  TaskRef task;
  std::uint32_t payload = 0;  // Into the batch's payloads.
  CpuId cpu = 0;
  Prio prio = no_prio;
  Context context = Context::Unknown;
  bool in_gap = false;  // Some CPU is losing events now.
};

// The recorder told of a thread's new name, which it may lose again before any switch shows it.
struct Renaming {
  Nanos time = 0;
  TaskRef task;  // With the old name.
  NameId name = NameId::None;
};

// The tasks have tids, but no ids if the scheduler has not met them yet.
struct Fact : FactBody {
  Nanos time = 0;
  TaskRef task;
  TaskRef running;
  CpuId cpu = 0;
  Context context = Context::Unknown;
};

using Record = std::variant<Slice, Wait, Wakeup, Migration, Gap, Break, Interrupt, Mark, Renaming, Fact>;

// Records in the order of their ends.
struct RecordBatch {
  std::vector<Record> records;
  std::vector<QueueChange> queue_changes;  // Not in `records`: they are as many, and a fifth of the size.
  std::vector<Doubt> doubts;               // Not in `records`, so that they can be counted without a walk.
  PayloadStore payloads;

  void clear() {
    records.clear();
    doubts.clear();
    queue_changes.clear();
  }

  // Calls visitor.on(record) for each record of a type for which it has such a function.
  template <typename Visitor>
  void visit(Visitor& visitor) const {
    for (const Record& record : records) show(visitor, record);
  }

  // The same for a visitor that keeps a table by TaskId, whose entries are fetched ahead of their records.
  template <typename Visitor, typename Entry>
  void visit(Visitor& visitor, const StableVector<Entry>& by_task) const {
    if (!by_task.is_large()) return visit(visitor);
    constexpr std::size_t ahead = 12;
    const auto task_of = [](const auto& record) {
      if constexpr (requires { record.task; }) return record.task.id;
      return TaskId::None;
    };
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (i + ahead < records.size()) by_task.prefetch(index_of(std::visit(task_of, records[i + ahead])));
      show(visitor, records[i]);
    }
  }

 private:
  // A few comparisons are predicted better than std::visit's jump.
  template <typename Visitor, typename... Kinds>
  static void show(Visitor& visitor, const std::variant<Kinds...>& any) {
    const auto offer = [&visitor](const auto* record) {
      if constexpr (requires { visitor.on(*record); }) return record && (visitor.on(*record), true);
      return false;
    };
    (offer(std::get_if<Kinds>(&any)) || ...);
  }
};

// The records that a view reads. Gaps and Doubts always come, and so do Marks when the reader was asked for them.
struct Wanted {
  bool slices = false;
  bool slices_with_wait = false;  // Without it, what a Slice says of the wait before it and of its waker is unknown.
  bool waits = false;
  bool open_waits = false;      // Only those that the end of the trace cuts; `waits` includes them.
  bool waits_with_run = false;  // Holds each Wait back until the Slice after it, to give it that run time and name.
  bool wakeups = false;
  bool migrations = false;
  bool interrupts = false;
  bool queues = false;
  bool renamings = false;
  bool breaks = false;
  bool facts = false;
  bool whole_sleeps = false;  // The true length of sleeps that outlast the time window, so reading cannot stop early.

  Wanted& operator|=(const Wanted& other) {
    for (const auto flag :
         {&Wanted::slices, &Wanted::slices_with_wait, &Wanted::waits, &Wanted::open_waits, &Wanted::waits_with_run,
          &Wanted::wakeups, &Wanted::migrations, &Wanted::interrupts, &Wanted::queues, &Wanted::renamings,
          &Wanted::breaks, &Wanted::facts, &Wanted::whole_sleeps}) {
      this->*flag |= other.*flag;
    }
    return *this;
  }
};

}  // namespace timehist
