// Where a stretch leads: to the thread that ended its sleep, and to the one that had what it waited for.
#pragma once

#include "core/browse/stretch.h"
#include "core/why/cycles/wakers.h"

namespace timehist {

struct Link {
  TaskId task = TaskId::None;  // None if there is no such thread.
  Nanos time = 0;              // When to look at it.
  bool certain = false;

  explicit operator bool() const { return task != TaskId::None; }
};

// Of the turn that the stretch is a part of.
Link waker_of(const Wakers& wakers, const Stretch& stretch);

// Of the lock that the thread slept on, or of the CPU that it was queued on at `time`.
Link holder_of(const Wakers& wakers, const Stretch& stretch, Nanos time);

// Where the thread ran or was queued at `time`, or where it ran next.
CpuId cpu_of(const History& history, const Stretch& stretch, Nanos time);

}  // namespace timehist
