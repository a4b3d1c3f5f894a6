// Who a sleeping thread was waiting for, and in outline what became of that time.
#pragma once

#include <memory>
#include <mutex>

#include "core/why/cycles/habits.h"

namespace timehist {

// What the end of a sleep's chain of wakers was doing. The rest of the sleep, it was waiting for work.
struct Outline {
  Nanos running = 0;
  Nanos queued = 0;
  Nanos outranked = 0;  // The part of `queued` in which it had a lower priority than the real-time sleeper.
  Nanos blocked = 0;
  Nanos napping = 0;        // On a timer, in the middle of its work.
  Nanos pacing = 0;         // On a timer, as is its habit.
  Nanos in_event_loop = 0;  // A link of the chain was in epoll, whatever became of that time.

  Nanos held_up_or_busy() const { return running + queued + blocked; }
};

class Wakers {
 public:
  explicit Wakers(const History& history) : history_(history) {}

  const History& history() const { return history_; }
  // They are learnt again once a growing History has enough new turns.
  std::shared_ptr<const Habits> habits_of(TaskId id) const;

  // The task that ended the sleep, or None. A task that an interrupt only landed on is never named.
  TaskId of(TaskId id, const Turn& turn) const;
  // The thread that held the lock for which it slept, if that was recorded.
  TaskId lock_owner(TaskId id, const Turn& turn) const;
  // `interval` lies in the sleep.
  Outline outline(TaskId id, const Turn& turn, Interval interval) const;

  // Its wait for a mutex timed out, and it hardly ran. No task ended the waits that followed.
  bool is_retry(const Turn& turn) const;
  // Nothing woke it, or only the end of its process did, or only the timeouts of a lock that it never got.
  bool never_ended(TaskId id, const Turn& turn) const;
  // It waited for another thread of its process to exit.
  bool is_join(TaskId id, const Turn& turn) const;
  // A task that had lately woken it slept through this sleep, and was then woken by it: it was waiting for an answer.
  bool is_awaited(TaskId id, const Turn& turn) const;
  // It soon woke `waker` in return.
  bool answered(TaskId id, const Turn& turn, TaskId waker) const;

 private:
  void add_outline(TaskId id, Interval interval, Prio sleeper, int depth, Outline& outline) const;
  bool handed_over(TaskId waker, const Turn& sending, Nanos time) const;
  bool is_parked_helper(TaskId id, const Turn& turn, TaskId master) const;
  bool dies_after(TaskId id, Nanos time) const;

  struct Learnt {
    std::shared_ptr<const Habits> habits;
    std::size_t good_until = 0;  // That many turns.
  };

  const History& history_;
  mutable std::mutex mutex_;
  mutable tsl::robin_map<TaskId, Learnt> habits_;
};

}  // namespace timehist
