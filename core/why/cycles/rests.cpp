#include "core/why/cycles/rests.h"

#include <algorithm>

#include "core/why/terms/claim.h"

namespace timehist {
namespace {

bool is_most_of(Nanos part, const Turn& turn) { return 2 * part >= turn.sleep().length() && part > 0; }

// No event loop goes to sleep with a lock held, so whoever waits for one is waiting for work.
bool waited_for_events(const Turn& turn, const Outline& outline) {
  return is_most_of(outline.in_event_loop, turn) && !is_most_of(outline.held_up_or_busy() + outline.napping, turn);
}

std::span<const TaskId> some_siblings(const History& history, TaskId id) {
  constexpr std::size_t most = 64;
  const std::span<const TaskId> siblings = history.siblings_of(id);
  return siblings.first(std::min(siblings.size(), most));
}

// A runtime's threads take turns at one event loop. If another has served it since, this one was not needed.
bool was_relieved(const History& history, TaskId id, const Habits& habits, const Turn& turn) {
  return habits.has_event_loop() && std::ranges::any_of(some_siblings(history, id), [&](TaskId other) {
           bool served = false;
           std::size_t left = threshold::turns_never_forgotten;
           history.turns.visit_back(index_of(other), turn.sleep().end + 1, [&](const Turn& later) {
             const Site& site = history.sites[later.site];
             served = later.slept() && later.left > turn.left && site.is_event_loop() && habits.at(site);
             return !served && later.end > turn.left && --left > 0;
           });
           return served;
         });
}

// A thread that has done its work waits for a signal or for standard input.
bool awaits_answer(const Site& site) {
  constexpr std::array polls{"poll", "ppoll", "select", "pselect6"};
  return site.kind == WaitKind::Read ? site.object != 0 : std::ranges::count(polls, site.call) > 0;
}

bool is_unusual(const Turn& turn, const Habits::AtSite& habit, Nanos ratio = threshold::unusual_ratio) {
  return known(habit.usual) && turn.sleep().length() > ratio * habit.usual;
}

}  // namespace

bool Rests::is_rest(const Turn& turn) const {
  const Site& site = history_.sites[turn.site];
  if (turn.older) return site.kind != WaitKind::Mutex;
  if (always_holds_up(turn.state) || always_holds_up(site.kind)) return false;
  if (turn.state != TaskState::Sleeping) return true;  // The kernel's own idle and parked states.
  const Habits::AtSite* habit = habits_->at(site);
  if (habit && turn.sleep().length() < threshold::least_felt && site.kind != WaitKind::Futex) [[likely]]
    return true;
  return !is_frozen(turn) && !holds_up(turn, site, habit);
}

// Since Linux 6.1 a sleeper is frozen in place. One that would have slept far longer anyway lost nothing by it.
bool Rests::is_frozen(const Turn& turn) const {
  return is_most_of(history_.traits.freeze_of(history_.task(id_).ref.tid, turn.sleep()).second, turn);
}

Nanos Rests::frozen_at_rest(const Turn& turn) const {
  const Site& site = history_.sites[turn.site];
  if (!turn.slept() || turn.state != TaskState::Sleeping || always_holds_up(site.kind) || !is_frozen(turn) ||
      holds_up(turn, site, habits_->at(site)))
    return unknown;
  return std::max(turn.left, history_.traits.freeze_of(history_.task(id_).ref.tid, turn.sleep()).first->time);
}

bool Rests::holds_up(const Turn& turn, const Site& site, const Habits::AtSite* habit) const {
  if (only_proven_ && !is_real_time(turn.prio)) return false;
  if (history_.is_kernel_thread(id_)) return false;  // In mid-work, those sleep in state D.
  if (!habit && habits_->lives_at(site)) return wakers_.is_awaited(id_, turn);
  if (wakers_.never_ended(id_, turn)) return is_hang(turn, site, habit);
  if (wakers_.is_join(id_, turn)) return false;
  if (is_real_time(turn.prio) && turn.sleep().length() >= threshold::least_felt &&
      is_most_of(wakers_.outline(id_, turn, turn.sleep()).outranked, turn)) {
    return true;
  }
  if (!habits_->any()) return holds_up_without_habits(turn, site);
  const Party party = party_of(history_, id_, turn, site);
  if (site.kind == WaitKind::Futex && party != Party::Timer) return holds_up_at_futex(turn, site, habit);
  // An interpreter comes to one rest by new callers, once it has tuned its code.
  if (!habit && party == Party::Timer && habits_->has_timeout(site, turn.sleep().length())) return false;
  if (!habit && site.kind == WaitKind::Futex) return !namesakes_park_at(site);
  // A shell waits for its children in many places, and a child that lives long holds nobody up by that alone.
  if (!habit && habits_->main_rest() == WaitKind::Child && history_.task(turn.waker()).parent == id_)
    return is_overlong_rest(turn);
  // A runtime that compiles code as it goes comes to one rest by new callers.
  if (!habit) return !is_ended_by_client(turn) || !is_most_of(wakers_.outline(id_, turn, turn.sleep()).pacing, turn);
  // An event loop keeps time with its poll's timeout, so any other sleep blocks it.
  if (site.kind == WaitKind::Timer && habits_->has_event_loop()) return true;
  // A timeout at a rest's call is a rest. Where calls are not recorded, someone must be seen waiting for the thread.
  if (party == Party::Timer)
    return site.kind == WaitKind::Unknown && !habit->is_habit(party) && wakers_.is_awaited(id_, turn);
  return holds_up_at_rest(turn, site, *habit, party);
}

bool Rests::is_hang(const Turn& turn, const Site& site, const Habits::AtSite* habit) const {
  if (site.kind == WaitKind::Futex)
    return !habit && habits_->rests_elsewhere() && !namesakes_park_at(site) &&
           !was_relieved(history_, id_, *habits_, turn);
  // It asked in mid-cycle, and no answer came. A runtime that compiles code comes to its rest's call by new callers.
  if (awaits_answer(site))
    return habits_->rests_elsewhere() && site.kind != habits_->main_rest() && !habits_->has_code_of(site) && !habit;
  return site.kind == WaitKind::Unknown && habit && habit->is_habit(Party::Timer) &&
         is_unusual(turn, *habit, threshold::hang_ratio);
}

// A selected waker has a story of its own if anything held it up, and a helper that idles meanwhile has none.
bool Rests::holds_up_without_habits(const Turn& turn, const Site& site) const {
  const TaskId waker = wakers_.of(id_, turn);
  if (waker == TaskId::None || site.kind == WaitKind::Poll || site.kind == WaitKind::Accept) return false;
  return !history_.is_selected(waker) && is_most_of(wakers_.outline(id_, turn, turn.sleep()).held_up_or_busy(), turn);
}

bool Rests::holds_up_at_futex(const Turn& turn, const Site& site, const Habits::AtSite* habit) const {
  if (!habit) {
    return !namesakes_park_at(site) && (habits_->rests_elsewhere() || wakers_.is_awaited(id_, turn)) &&
           !waited_for_events(turn, wakers_.outline(id_, turn, turn.sleep()));
  }
  // It lives in this futex, or in timed waits on it.
  if (!habits_->rests_elsewhere() || habit->is_habit(Party::Timer) || habits_->lives_at(site))
    return is_unusual(turn, *habit) && is_overlong_rest(turn);
  // A runtime's threads take turns at one poll, and park while another has it.
  if (shares_its_poll()) return turn.sleep().length() >= threshold::least_felt && wakers_.is_awaited(id_, turn);
  if (turn.sleep().length() < threshold::least_felt) return true;
  if (!is_unusual(turn, *habit) && waited_for_its_turn_to_rest(turn)) return false;
  const Outline outline = wakers_.outline(id_, turn, turn.sleep());
  return is_most_of(outline.held_up_or_busy() + outline.napping + outline.pacing, turn) &&
         !waited_for_events(turn, outline);
}

bool Rests::shares_its_poll() const {
  if (!shares_poll_) {
    shares_poll_ = habits_->main_rest() == WaitKind::Poll &&
                   std::ranges::any_of(some_siblings(history_, id_), [this](TaskId other) {
                     return other != id_ && habits_->shares_poll_with(*wakers_.habits_of(other));
                   });
  }
  return *shares_poll_;
}

// Workers take turns at one queue or socket, under a lock that the first holds while it waits for work.
bool Rests::waited_for_its_turn_to_rest(const Turn& turn) const {
  const std::optional<Turn> holder = history_.turn_at(wakers_.of(id_, turn), turn.sleep().end - 1);
  if (!holder || !holder->slept()) return false;
  const Site& site = history_.sites[holder->site];
  return site.kind != WaitKind::Timer && site.kind != WaitKind::Futex && habits_->at(site) &&
         is_most_of(holder->sleep().clipped_to(turn.sleep()).length(), turn);
}

// A task or the network ended a sleep in the call in which the thread rests.
bool Rests::holds_up_at_rest(const Turn& turn, const Site& site, const Habits::AtSite& habit, Party party) const {
  const bool is_timer_call =
      site.kind == WaitKind::Timer || (site.kind == WaitKind::Unknown && habit.is_habit(Party::Timer));
  if (is_task(turn.ender) && !habit.is_habit(party) && (party == Party::Kin || is_timer_call) && known(habit.usual) &&
      turn.sleep().length() > (is_timer_call ? 2 : threshold::unusual_ratio) * habit.usual) {
    return true;
  }
  // With no calls recorded, any sleep of a periodic thread that a task ends may be for a lock.
  if (is_task(turn.ender) && site.kind == WaitKind::Unknown &&
      habit.counts[index_of(Party::Timer)] >= habit.counts[index_of(party)])
    return is_most_of(wakers_.outline(id_, turn, turn.sleep()).held_up_or_busy(), turn);
  return is_unusual(turn, habit) && is_overlong_rest(turn);
}

// A proxy whose upstream is slow and a server whose client pauses look alike. Who asked tells them apart.
bool Rests::is_overlong_rest(const Turn& turn) const {
  const TaskId waker = wakers_.of(id_, turn);
  if (waker == TaskId::None || turn.sleep().length() < threshold::least_felt) return false;
  const bool is_awaited = wakers_.is_awaited(id_, turn);
  if (!is_awaited && (history_.is_selected(waker) || is_ended_by_client(turn))) return false;
  const Outline outline = wakers_.outline(id_, turn, turn.sleep());
  return is_most_of(outline.held_up_or_busy() + (is_awaited ? outline.napping : 0), turn);
}

// A client comes at its own pace, and gets an answer.
bool Rests::is_ended_by_client(const Turn& turn) const {
  const TaskId waker = wakers_.of(id_, turn);
  return waker != TaskId::None && wakers_.habits_of(waker)->paces_itself() && wakers_.answered(id_, turn, waker);
}

// In a pool, one thread may have had too little work to show the habit that the others show.
bool Rests::namesakes_park_at(const Site& site) const {
  constexpr std::size_t most_asked = 16;
  std::size_t asked = 0;
  for (const TaskId other : history_.siblings_of(id_)) {
    if (other == id_ || history_.family_of(other) != history_.family_of(id_)) continue;
    const std::shared_ptr<const Habits> habits = wakers_.habits_of(other);
    if (habits->has_code_of(site) && (!habits->rests_elsewhere() || habits->main_rest() == WaitKind::Poll)) return true;
    if (++asked == most_asked) break;
  }
  return false;
}

}  // namespace timehist
