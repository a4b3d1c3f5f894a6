// Cuts a thread's time into cycles, each from the end of one rest to the start of the next, and counts what they lost.
//
//   rest   |<------------------------- cycle -------------------------->|  rest
//   - - - -|timer late|queued|### running ###|asleep on a lock|## run ##|- - - -
//              lost     lost   lost if unusual      lost
#pragma once

#include <functional>

#include "core/why/cycles/rests.h"

namespace timehist {

struct Cycle {
  TaskId task = TaskId::None;
  CpuId cpu = no_cpu;  // Of its first turn.
  Prio prio = no_prio;
  Interval interval{0, 0};
  Nanos running = 0;
  Nanos unseen = 0;  // Where switches are missing.
  Nanos unsure = 0;  // The part of that in which it may even have rested.
  // What it lost, as far as the filters select it.
  Nanos late = 0;
  Nanos queued = 0;
  Nanos asleep = 0;
  Nanos busy = 0;
  bool open = false;        // The trace ended first.
  bool is_piece = false;    // Of a thread that does not rest.
  bool is_rest = false;     // No cycle, but a rest that was asked about.
  bool is_unusual = false;  // The start or the end of a thread, which is not like its other work.
  bool selected = false;
  bool run_selected = false;
  NameId slice = NameId::None;  // If the program marked it.

  Nanos lost() const { return late + queued + asleep + busy; }
  Nanos sure_length() const { return interval.length() - unsure; }
};

// The longest delay and the longest sleep of a cycle, which tell roughly what kind of stall it is.
struct CycleSketch {
  Nanos delay = 0;
  TaskId behind = TaskId::None;
  Nanos sleep = 0;
  SiteId site = SiteId::None;
  TaskId waker = TaskId::None;
  TaskState state = TaskState::Unknown;
};

// Fills in all but `late` and `busy` for a cycle of which only the task and the interval are known.
void measure(const History& history, bool only_proven, Cycle& cycle, CycleSketch& sketch);

// Each is unknown if the thread has too few cycles, or the period if its own timer does not drive it.
struct Rhythm {
  Nanos length = unknown;
  Nanos running = unknown;
  Nanos period = unknown;
};

class Cycles {
 public:
  using Take = std::function<void(const Cycle&, const CycleSketch&)>;

  static constexpr Interval no_time{unknown, unknown};

  // How far the cutting has come.
  struct Progress {
    Cycle cycle;  // The one under way.
    CycleSketch sketch;
    Nanos from = 0;     // The next turn ends then or later.
    Nanos horizon = 0;  // Time before it is not counted.
    bool is_at_start = true;
    Interval whole = no_time;  // No piece ends in it.
  };

  Cycles(const Wakers& wakers, TaskId id, bool only_proven);
  // With what was learnt before.
  Cycles(const Wakers& wakers, TaskId id, bool only_proven, std::shared_ptr<const Habits> habits, const Rhythm& rhythm)
      : history_(wakers.history()), id_(id), rests_(wakers, id, only_proven, std::move(habits)), rhythm_(rhythm) {}

  const Rhythm& rhythm() const { return rhythm_; }
  const Rests& rests() const { return rests_; }
  // A thread with too few rests to show a habit comes in pieces, except during `whole`.
  void for_each(const Take& take, Interval whole = no_time) const;
  // From the start of its first rest to the end of its last, if it has any.
  std::optional<Interval> between_rests() const;
  // Daemons ask for timer slack to save power. That it did harm is a guess, unless a period was missed.
  bool was_allowed_to_be_late(const Cycle& cycle) const;
  // For a History that grows. It gives the cycles that begin by `until`, and the next call gives the last of them
  // again, as far as they have come by then.
  void go_on(Progress& progress, Nanos until, const Take& take) const;

 private:
  template <typename Function>
  void cut(const Turn& turn, Progress& progress, Function&& take) const;
  template <typename Function>
  void cut_from(Progress progress, std::size_t most_turns, Function&& take) const;
  bool ends_cycle(const Turn& turn) const;
  Nanos excess_running(const Cycle& cycle) const;
  void hand_over(Cycle cycle, const CycleSketch& sketch, const Take& take) const;
  bool hand_over_by_answers(const Cycle& cycle, const Take& take) const;

  const History& history_;
  TaskId id_;
  Rests rests_;
  Rhythm rhythm_;
  std::vector<std::pair<Cycle, CycleSketch>> all_;  // If learning the rhythm has cut them all.
};

}  // namespace timehist
