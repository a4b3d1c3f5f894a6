// What a cause says about some of a thread's lost time.
#pragma once

#include <string_view>

#include "core/base/ids.h"

namespace timehist {

// man/timehist-why.1.scd defines these.
enum class Verdict : std::uint8_t {
  HigherPriority,
  Weight,
  Contention,
  Affinity,
  Quota,
  Deadline,
  Yield,
  IrqLoad,
  NoPreemption,
  IdleExit,
  Steal,
  RunnableOnIdleCpu,
  Busy,
  Memory,
  Lock,
  Deadlock,
  PriorityInversion,
  Io,
  Backpressure,
  SlowWaker,
  Network,
  Sleep,
  LateTimer,
  Stopped,
  Interrupt,
  Unknown,
};

inline constexpr std::size_t verdict_count = index_of(Verdict::Unknown) + 1;

std::string_view verdict_name(Verdict verdict);

// Which of several things is behind a verdict. The comments say what a Claim's `amount` and `against` hold.
enum class Reason : std::uint8_t {
  None,
  // Weight.
  Nice,
  IdlePolicy,
  BatchPolicy,
  GroupWeights,  // The weights of the thread's cgroup and the rival's, which are `subject` and `detail`.
  Autogroups,    // The nice values of the two autogroups.
  NiceIgnored,   // The rival has the higher nice value, and still kept the CPU.
  LongTurn,      // One equal rival kept the CPU for longer than fair sharing allows.
  // Quota and Deadline.
  Limit,  // The time allowed, and its period.
  Grid,   // Only the period, as the ends of the delays show it.
  // NoPreemption.
  Reserved,  // So long that it is rather the share that is kept for ordinary tasks.
  // Memory.
  Faults,
  Reclaim,
  GroupLimit,  // The limit of the cgroup `subject`, in bytes.
  // Lock. `amount` is its address, if that is known.
  Futex,
  Mutex,
  FileLock,
  KernelLock,
  // Sleep.
  TimedOut,  // It was waiting for something else, which did not come.
  // LateTimer.
  Slack,  // The slack.
  // Stopped.
  Signal,  // Its number, or 0.
  Freezer,
  // Unknown.
  NeverWoken,
  UnmarkedInterrupts,
};

struct Claim {
  Verdict verdict = Verdict::Unknown;
  bool proven = false;  // By recorded facts, and not only likely from a pattern.
  Reason reason = Reason::None;
  TaskId other = TaskId::None;  // A signal's sender, or the next thread in a deadlock.
  std::int64_t amount = 0;
  std::int64_t against = 0;
  std::string_view subject = {};  // A cgroup, an interrupt, or a lock's name.
  std::string_view detail = {};   // Such as a list of CPUs.
};

constexpr bool is_real_time(Prio prio) { return prio != no_prio && prio < first_normal_prio; }

}  // namespace timehist
