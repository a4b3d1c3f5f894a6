// Tells a rest, in which a thread waits for work, from a sleep that holds its work up.
#pragma once

#include "core/why/cycles/wakers.h"
#include "core/why/terms/claim.h"

namespace timehist {

// Whether the sleep may turn out to be a stall that rests on recorded facts, and not only on the thread's habits.
inline bool may_be_proven(const History& history, const Turn& turn) {
  const WaitKind kind = history.sites[turn.site].kind;
  return always_holds_up(kind) || is_stopped(turn.state) || is_real_time(turn.prio) || history.traits.has_freezes();
}

class Rests {
 public:
  // With `only_proven`, it does not look for stalls among the sleeps that a thread takes by habit.
  Rests(const Wakers& wakers, TaskId id, bool only_proven, std::shared_ptr<const Habits> habits)
      : history_(wakers.history()), wakers_(wakers), id_(id), habits_(std::move(habits)), only_proven_(only_proven) {}

  bool only_proven() const { return only_proven_; }
  const Habits& habits() const { return *habits_; }
  // For a turn that slept.
  bool is_rest(const Turn& turn) const;
  // When a freeze turned a rest into a stall, or unknown if none did.
  Nanos frozen_at_rest(const Turn& turn) const;

 private:
  bool holds_up(const Turn& turn, const Site& site, const Habits::AtSite* habit) const;
  bool is_frozen(const Turn& turn) const;
  bool is_hang(const Turn& turn, const Site& site, const Habits::AtSite* habit) const;
  bool holds_up_without_habits(const Turn& turn, const Site& site) const;
  bool holds_up_at_futex(const Turn& turn, const Site& site, const Habits::AtSite* habit) const;
  bool holds_up_at_rest(const Turn& turn, const Site& site, const Habits::AtSite& habit, Party party) const;
  bool shares_its_poll() const;
  bool waited_for_its_turn_to_rest(const Turn& turn) const;
  bool is_ended_by_client(const Turn& turn) const;
  bool is_overlong_rest(const Turn& turn) const;
  bool namesakes_park_at(const Site& site) const;

  const History& history_;
  const Wakers& wakers_;
  TaskId id_;
  std::shared_ptr<const Habits> habits_;
  bool only_proven_;
  mutable std::optional<bool> shares_poll_;
};

}  // namespace timehist
