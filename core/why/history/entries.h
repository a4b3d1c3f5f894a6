// What a History keeps of each thread and CPU.
#pragma once

#include "core/model/fact.h"
#include "core/model/place.h"
#include "core/model/record.h"

namespace timehist {

// What ended a sleep.
enum class Ender : std::uint8_t {
  Nothing,     // The thread did not sleep, or was not seen to be woken.
  Task,        // Turn::waker.
  LikelyTask,  // The same, in a trace that does not mark interrupts.
  Sender,      // A softirq that was the work of Turn::waker: inside its own send, or as ksoftirqd.
  SoftIrqOn,   // A softirq of no known kind, while Turn::waker ran. That task may have sent something over loopback.
  Network,
  SoftIrq,
  Timer,
  HardIrq,
  Unknown,
};

constexpr bool is_task(Ender ender) { return ender == Ender::Task || ender == Ender::LikelyTask; }
constexpr bool may_be_task(Ender ender) {
  return is_task(ender) || ender == Ender::Sender || ender == Ender::SoftIrqOn;
}
constexpr bool may_be_timer(Ender ender) { return ender == Ender::Timer || ender == Ender::HardIrq; }

enum class SiteId : std::uint32_t { None };

// A thread's time from one switch-out to the next. Any of the first three times may be unknown. If `in` is,
// and no wake-up was seen, `ready` is the earliest that the thread can have come in.
//
//      left          ready           in            end
//   ----|--- asleep ---|--- queued ---|-- running --|---->
struct Turn {
  Nanos left = unknown;
  Nanos ready = unknown;
  Nanos in = unknown;
  Nanos end = 0;
  std::uint32_t woken_by = 0;    // A TaskId if a task may have done it, or else the interrupt's NameId.
  TaskId behind = TaskId::None;  // It had the CPU just before.
  SiteId site = SiteId::None;    // Where the thread left.
  std::uint32_t late = 0;        // How long after it was due the thread's timer woke it.
  CpuId cpu = no_cpu;
  Prio prio = no_prio;  // The lower of its priorities at `ready` and `in`: inheriting one may end a delay.
  TaskState state = TaskState::Unknown;  // In which it left.
  Ender ender = Ender::Nothing;
  bool wait_selected : 1 = false;  // By the filters.
  bool run_selected : 1 = false;
  bool open : 1 = false;         // The trace ended before the thread came in.
  bool unsure : 1 = false;       // And it may have run unseen.
  bool older : 1 = false;        // The sleep began before the trace, or the thread was not yet forked.
  bool timed_out : 1 = false;    // The thread went back to the same wait at once. `woken_by` ended the last of those.
  bool timed : 1 = false;        // Its timer's due time was recorded.
  bool moved : 1 = false;        // It was queued elsewhere first, as its notes tell.
  bool came_unseen : 1 = false;  // Only its switch-in is missing, so from `ready` on it was queued or running.

  Nanos begin() const { return known(left) ? left : known(ready) ? ready : known(in) ? in : end; }
  bool slept() const { return known(left) && known(sleep().end) && !is_runnable(state); }
  bool has_delay() const { return known(ready) && known(in); }
  // With no wake-up seen, this includes the delay.
  Interval sleep() const { return {left, known(ready) ? ready : in}; }
  Interval delay() const { return has_delay() ? Interval{ready, in} : Interval{0, 0}; }
  Interval run() const { return known(in) ? Interval{in, end} : Interval{0, 0}; }
  // The thread was queued or running, or may have been, since its switch-in is missing.
  Interval unseen() const { return known(in) ? Interval{0, 0} : Interval{std::max(left, ready), end}; }
  TaskId waker() const { return may_be_task(ender) || timed_out ? static_cast<TaskId>(woken_by) : TaskId::None; }
  NameId irq() const { return may_be_task(ender) || timed_out ? NameId::None : static_cast<NameId>(woken_by); }
};
static_assert(sizeof(Turn) == 56);

// A CPU's time since the entry before.
struct Hold {
  Nanos end = 0;
  Nanos idle_so_far = 0;
  TaskId task = TaskId::None;  // None if it is not known.
  Prio prio = no_prio;         // The higher of its priorities at the two ends.
  bool idle = false;
};

// An interrupt, or a loss of events.
struct Spell {
  Nanos end = 0;
  Nanos begin = 0;
  NameId name = NameId::None;
  bool soft = false;
  CpuId cpu = no_cpu;  // Of a loss.
};

// A stretch of work that the thread's program marked.
struct ProgramSlice {
  Nanos end = 0;
  Nanos begin = 0;
  NameId name = NameId::None;
  std::uint8_t depth = 0;  // How many others it is inside.
  bool open = false;       // The trace ended first.
};

// A fact about a thread or a CPU.
struct Note : FactBody {
  Nanos end = 0;                // Its time.
  TaskId other = TaskId::None;  // A signal's sender.
};

// A queued thread left this CPU's queue.
struct Move {
  Nanos end = 0;
  CpuId from = no_cpu;
};

// Where threads go to sleep, as far as the trace tells.
struct Site {
  WaitKind kind = WaitKind::Unknown;
  const Place* place = nullptr;  // Never null once History has given it.
  std::string_view call;
  std::uint64_t object = 0;    // A futex's or a kernel lock's address, or a descriptor.
  std::uint32_t identity = 0;  // The same for sites that are the same to the program,
  std::uint32_t code = 0;      // and this for those that differ at most in their object.

  bool is_event_loop() const { return call.starts_with("epoll"); }
};

}  // namespace timehist
