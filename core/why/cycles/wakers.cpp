#include "core/why/cycles/wakers.h"

#include <algorithm>

#include "core/why/terms/claim.h"

namespace timehist {

std::shared_ptr<const Habits> Wakers::habits_of(TaskId id) const {
  constexpr std::size_t most_kept = 1 << 16;
  const std::size_t turns = history_.turns.count(index_of(id));
  std::unique_lock lock(mutex_);
  if (const auto found = habits_.find(id); found != habits_.end() && turns <= found->second.good_until)
    return found->second.habits;
  lock.unlock();
  const std::size_t new_turns = history_.turns.size(index_of(id)) * threshold::relearning_percent / 100;
  const Learnt learnt{std::make_shared<const Habits>(history_, id), turns + new_turns};
  lock.lock();
  if (habits_.size() == most_kept) habits_.clear();
  return (habits_[id] = learnt).habits;
}

bool Wakers::answered(TaskId id, const Turn& turn, TaskId waker) const {
  bool found = false;
  std::size_t sleeps = 0;
  history_.turns.visit(index_of(waker), turn.sleep().end, [&](const Turn& next) {
    if (!next.slept() || next.left < turn.sleep().end) return next.end <= turn.end;
    found = next.waker() == id;
    return !found && ++sleeps < 2;
  });
  return found;
}

bool Wakers::handed_over(TaskId waker, const Turn& sending, Nanos time) const {
  const std::optional<Turn> next = history_.turn_at(waker, sending.end);
  return sending.end - time < threshold::least_felt && (!next || next->slept());
}

TaskId Wakers::of(TaskId id, const Turn& turn) const {
  if (turn.timed_out) {
    // At a rest other than a futex, a timeout owes nothing to whoever comes later.
    const Site& site = history_.sites[turn.site];
    return site.kind == WaitKind::Futex || !habits_of(id)->at(site) ? turn.waker() : TaskId::None;
  }
  if (turn.ender != Ender::SoftIrqOn && turn.ender != Ender::LikelyTask) return turn.waker();
  // An interrupt lands on any task, so there must be a sign that this one had to do with the sleeper.
  const std::optional<Turn> sending = history_.turn_at(turn.waker(), turn.ready - 1);
  if (turn.ender == Ender::LikelyTask && sending &&
      (history_.are_kin(id, turn.waker()) || handed_over(turn.waker(), *sending, turn.ready)))
    return turn.waker();
  if (turn.state == TaskState::Blocked) return TaskId::None;
  // Over loopback, a question and its answer go both ways between the same two.
  bool was_asked = false;
  std::size_t left = threshold::recent_askers;
  history_.turns.visit_back(index_of(turn.waker()), sending ? sending->end + 1 : turn.ready, [&](const Turn& earlier) {
    was_asked = earlier.waker() == id;
    return !was_asked && --left > 0;
  });
  return was_asked || answered(id, turn, turn.waker()) ? turn.waker() : TaskId::None;
}

TaskId Wakers::lock_owner(TaskId id, const Turn& turn) const {
  const Interval told{turn.older ? 0 : turn.left - threshold::barely_ran, turn.sleep().end};
  const std::optional<Note> note = history_.last_note(id, FactKind::LockOwner, told);
  if (!note || history_.sites[turn.site].kind != WaitKind::Mutex) return TaskId::None;
  const Task* owner = nullptr;
  for (const TaskId sibling : history_.siblings_of(id)) {
    if (history_.task(sibling).ref.tid == static_cast<Tid>(note->extra)) owner = &history_.task(sibling);
  }
  return owner ? owner->ref.id : TaskId::None;
}

Outline Wakers::outline(TaskId id, const Turn& turn, Interval interval) const {
  Outline outline;
  if (const TaskId waker = of(id, turn); waker != TaskId::None) add_outline(waker, interval, turn.prio, 0, outline);
  return outline;
}

void Wakers::add_outline(TaskId id, Interval interval, Prio sleeper, int depth, Outline& outline) const {
  history_.for_turns(id, interval, [&](const Turn& turn) {
    const Nanos queued = turn.delay().clipped_to(interval).length();
    outline.running += turn.run().clipped_to(interval).length();
    outline.queued += queued;
    outline.outranked += is_real_time(sleeper) && turn.prio > sleeper ? queued : 0;
    const Interval sleep = turn.sleep().clipped_to(interval);
    if (!turn.slept() || sleep.length() == 0) return;
    const Site& site = history_.sites[turn.site];
    const TaskId waker = of(id, turn);
    outline.in_event_loop += site.is_event_loop() ? sleep.length() : 0;
    if (always_holds_up(turn.state) && site.kind != WaitKind::Child) {
      outline.blocked += sleep.length();
    } else if (waker != TaskId::None && depth < threshold::deepest_chain) {
      add_outline(waker, sleep, sleeper, depth + 1, outline);
    } else if (may_be_timer(turn.ender)) {
      const std::shared_ptr<const Habits> habits = habits_of(id);
      const Habits::AtSite* habit = habits->at(site);
      const bool is_timeout = habit && (site.kind != WaitKind::Unknown || habit->is_habit(Party::Timer));
      if (habits->any() && !is_timeout) outline.napping += sleep.length();
      if ((!habits->any() || is_timeout) && site.kind != WaitKind::Poll) outline.pacing += sleep.length();
    }
  });
}

bool Wakers::dies_after(TaskId id, Nanos time) const {
  return Interval{time, time + threshold::prompt_exit}.contains(history_.task(id).died);
}

bool Wakers::is_retry(const Turn& turn) const {
  return may_be_timer(turn.ender) && !turn.timed_out && turn.run().length() < threshold::barely_ran &&
         history_.sites[turn.site].kind == WaitKind::Mutex;
}

bool Wakers::never_ended(TaskId id, const Turn& turn) const {
  if (!known(turn.ready)) return turn.open;
  if (is_retry(turn)) {
    std::optional<Turn> last;
    history_.turns.visit_back(index_of(id), end_of_time, [&](const Turn& it) {
      if (it.slept() && it.state == TaskState::Sleeping) last = it;
      return !last;
    });
    return last && !is_retry(*last) && history_.sites.is_same_wait(turn.site, last->site) && never_ended(id, *last);
  }
  if (!is_task(turn.ender) || !dies_after(id, turn.ready)) return false;
  // Whoever ends a process, every thread of it goes. One that returns from a wait and exits leaves the others alive.
  const std::span<const TaskId> siblings = history_.siblings_of(id);
  const auto outlives = [&](TaskId other) {
    const Task& task = history_.task(other);
    return task.ref.tid != task.ref.pid && (!known(task.died) || task.died > turn.ready + threshold::prompt_exit);
  };
  bool slept_again = false;
  history_.turns.visit(index_of(id), turn.end + 1,
                       [&](const Turn& later) { return !(slept_again = later.state == TaskState::Sleeping); });
  const Task& waker = history_.task(turn.waker());
  const bool by_leader = waker.ref.tid == history_.task(id).ref.pid;
  return !slept_again &&
         (by_leader ? known(waker.died)
                    : waker.ref.process() != history_.task(id).ref.process() && siblings.size() > 1) &&
         std::none_of(siblings.begin(), siblings.end(), outlives);
}

bool Wakers::is_join(TaskId id, const Turn& turn) const {
  if (!is_task(turn.ender) || !dies_after(turn.waker(), turn.ready)) return false;
  const Task& waker = history_.task(turn.waker());
  const Task& sleeper = history_.task(id);
  const std::optional<Turn> last = history_.turn_at(turn.waker(), turn.ready - 1);
  const bool started_it = waker.parent == id || waker.ref.pid == sleeper.ref.tid;
  return started_it && waker.ref.process() == sleeper.ref.process() && last && last->end >= waker.died;
}

// A helper that has answered and parked is not waiting for anything.
bool Wakers::is_parked_helper(TaskId id, const Turn& turn, TaskId master) const {
  const Site& site = history_.sites[turn.site];
  const std::shared_ptr<const Habits> habits = habits_of(id);
  if (site.kind == WaitKind::Futex) {
    return habits->lives_at(site) ||
           (habits->main_rest() == WaitKind::Poll && history_.family_of(id) == history_.family_of(master));
  }
  const std::optional<Turn> job = history_.turn_at(id, turn.left - 1);
  return site.is_event_loop() && history_.task(id).ref.process() == history_.task(master).ref.process() && job &&
         (!job->slept() || job->waker() == master);
}

bool Wakers::is_awaited(TaskId id, const Turn& turn) const {
  bool found = false;
  std::size_t left = threshold::recent_askers;
  history_.turns.visit_back(index_of(id), turn.left + 1, [&](const Turn& earlier) {
    if (!earlier.slept()) return true;
    if (const TaskId asker = earlier.waker(); asker != TaskId::None && asker != turn.waker()) {
      const std::optional<Turn> waiting = history_.turn_at(asker, turn.sleep().end);
      // The asker may still have been on its way to sleep.
      found = waiting && waiting->slept() && waiting->waker() == id &&
              2 * waiting->sleep().clipped_to(turn.sleep()).length() > turn.sleep().length();
      found = found && !is_parked_helper(asker, *waiting, id);
    }
    return !found && --left > 0;
  });
  return found;
}

}  // namespace timehist
