// Follows each lost instant of a stall to its root. A chain never leaves the interval of its stall, so this is plain
// recursion over a History.
#pragma once

#include "core/why/causes/causes.h"
#include "core/why/cycles/cycles.h"
#include "core/why/explain/tally.h"

namespace timehist {

// Each thread needs a copy of its own.
class Explainer {
 public:
  Explainer(const Wakers& wakers, bool only_proven)
      : wakers_(wakers), history_(wakers.history()), only_proven_(only_proven) {}

  // Adds what the cycle lost, which is the parts of it that have any of `late`, `queued`, `asleep` and `busy`.
  void explain(const Cycle& cycle, Tally& tally);
  // How many stretches it has looked at so far.
  std::size_t steps() const { return steps_; }

  // Calls function(kind, interval, turn) for each late timer, delay and sleep that the cycle counts as lost.
  template <typename Function>
  void for_each_wait(const Cycle& cycle, Function&& function) const {
    history_.for_turns(cycle.task, cycle.interval, [&](const Turn& turn) {
      if (!turn.wait_selected) return;
      if (const Interval sleep = turn.sleep().clipped_to(cycle.interval); turn.slept() && sleep.length() > 0) {
        if (cycle.late > 0 && sleep.begin == cycle.interval.begin) {
          function(PartKind::TimerLate, sleep, turn);
        } else if (cycle.asleep > 0 && (!only_proven_ || may_be_proven(history_, turn))) {
          function(PartKind::Asleep, sleep, turn);
        }
      }
      if (const Interval delay = turn.delay().clipped_to(cycle.interval); cycle.queued > 0 && delay.length() > 0)
        function(PartKind::Queued, delay, turn);
    });
  }

 private:
  // What is known above a place in the tree.
  struct Above {
    Tally::Index node = Tally::whole;
    TaskId victim = TaskId::None;
    Prio prio = no_prio;
    std::optional<Verdict> verdict = {};  // Of the victim's own sleep, once the chain has left the victim.
    int depth = 0;
  };

  void add_thread(TaskId id, Interval interval, const Above& above);
  void add_sleep(TaskId id, const Turn& turn, Interval interval, const Above& above);
  void follow(Part sleep, const Turn& turn, TaskId waker, Interval interval, Above above);
  bool is_same_lock(TaskId id, const Turn& turn, TaskId other, const Turn& others) const;
  TaskId task_to_follow(const Asleep& scene, const Claim& found) const;
  void add_delay(TaskId id, const Turn& turn, Interval interval, const Above& above);
  void add_stay(Queued& scene, Interval stay, const Above& above);
  void add_hold(Queued& scene, Interval held, Tally::Index node, const Above& above);
  void add_span(const Queued& scene, Tally::Index node, const Above& above);
  void add_running(const Cycle& cycle);
  void add_samples(TaskId id, Interval interval, Running* running = nullptr);
  void add_leaf(Tally::Index node, Part part, Nanos time, const Above& above);

  const Wakers& wakers_;
  const History& history_;
  bool only_proven_;
  std::shared_ptr<Memo> memo_ = std::make_shared<Memo>();
  Tally* tally_ = nullptr;
  std::size_t steps_ = 0;
};

}  // namespace timehist
