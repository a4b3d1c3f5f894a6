// What a cause gets to look at: some of a thread's time in a run queue, asleep or running.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "core/why/cycles/wakers.h"
#include "core/why/terms/claim.h"

namespace timehist {

// What causes have worked out about a whole process, and need not work out again.
struct Memo {
  std::mutex mutex;
  std::map<Tid, Nanos> refill_periods;
  std::map<Tid, std::vector<std::pair<TaskId, Turn>>> hung_threads;
};

// One thread's turn.
struct Scene {
  const Wakers& wakers;
  Memo& memo;
  TaskId task;
  const Turn& turn;

  const History& history() const { return wakers.history(); }
  const Site& site() const { return history().sites[turn.site]; }
  const Fact* trait(TaskId of, FactKind kind) const {
    return history().has(kind) ? history().traits.of_thread(history().task(of).ref.tid, kind, turn.in) : nullptr;
  }
  std::string_view group(TaskId of, FactKind kind = FactKind::CpuGroup) const {
    return history().traits.group(history().task(of).ref.tid, kind, turn.in);
  }
};

// A stretch of a delay in which one task or interrupt held the CPU that the thread was queued on.
struct Queued : Scene {
  Prio prio = no_prio;
  CpuId cpu = no_cpu;
  bool is_guess = false;  // No event says that it was queued on that CPU.
  Interval interval = {};
  Hold holder = {};
  Nanos held_for = 0;  // Its whole turn, as far as that lies in the delay.
  const Spell* interrupt = nullptr;

  // These are the same throughout the delay.
  mutable std::optional<std::optional<Claim>> quota = {};
  mutable std::optional<std::vector<CpuId>> idle_cpus = {};

  bool has_rival() const { return holder.task != TaskId::None && !holder.idle; }
};

// The other CPUs that stood idle for most of the delay.
const std::vector<CpuId>& idle_cpus_during(const Queued& scene);

struct Asleep : Scene {
  TaskId waker = TaskId::None;  // The task that it was waiting for, if any.
  bool never_ended = false;
  bool is_habit = false;  // The thread usually rests in this call.
};

// Some of a thread's runs together.
struct Running {
  Nanos time = 0;
  Nanos stolen = 0;
  Nanos interrupted = 0;
  std::string_view main_interrupt = {};
  std::int64_t samples = 0;
  std::int64_t samples_in_faults = 0;
  std::int64_t samples_in_reclaim = 0;
  Nanos reclaiming = 0;
  std::int64_t faults = 0;
  Nanos before_faults = 0;  // In short runs that ended with a wait for a page.
};

}  // namespace timehist
