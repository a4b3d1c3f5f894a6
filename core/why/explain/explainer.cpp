#include "core/why/explain/explainer.h"

namespace timehist {

void Explainer::explain(const Cycle& cycle, Tally& tally) {
  tally_ = &tally;
  for_each_wait(cycle, [&](PartKind kind, Interval interval, const Turn& turn) {
    const Above above{.victim = cycle.task, .prio = turn.prio};
    if (kind == PartKind::Queued) return add_delay(cycle.task, turn, interval, above);
    if (kind == PartKind::Asleep) return add_sleep(cycle.task, turn, interval, above);
    const Claim found = claim_late_timer({wakers_, *memo_, cycle.task, turn});
    add_leaf(Tally::whole, {kind, history_.task(cycle.task).ref, turn.prio, turn.cpu, NameId::None, found},
             interval.length(), above);
  });
  if (cycle.busy > 0) add_running(cycle);
}

void Explainer::add_leaf(Tally::Index node, Part part, Nanos time, const Above& above) {
  if (time <= 0) return;
  ++steps_;
  part.root = part.claim.verdict;
  part.verdict = above.verdict.value_or(part.root);
  tally_->add(node, part, time);
}

void Explainer::add_thread(TaskId id, Interval interval, const Above& above) {
  const TaskRef& task = history_.task(id).ref;
  Nanos rest = interval.length();
  history_.for_turns(id, interval, [&](const Turn& turn) {
    if (const Interval sleep = turn.sleep().clipped_to(interval); turn.slept() && sleep.length() > 0) {
      add_sleep(id, turn, sleep, above);
      rest -= sleep.length();
    }
    if (const Interval delay = turn.delay().clipped_to(interval); delay.length() > 0) {
      add_delay(id, turn, delay, above);
      rest -= delay.length();
    }
    const Interval run = turn.run().clipped_to(interval);
    add_leaf(above.node, {.kind = PartKind::Running, .task = task, .prio = turn.prio, .claim = {Verdict::Busy, true}},
             run.length(), above);
    add_samples(id, run);
    rest -= run.length();
  });
  add_leaf(above.node, {.task = task}, rest, above);
}

// A kernel thread that only passes on a device's answer is no cause, and nor is whoever ends a stop.
TaskId Explainer::task_to_follow(const Asleep& scene, const Claim& found) const {
  if (found.verdict == Verdict::Stopped || found.verdict == Verdict::Deadlock) return TaskId::None;
  if (scene.never_ended) return wakers_.lock_owner(scene.task, scene.turn);
  if (found.verdict != Verdict::Io && found.verdict != Verdict::Memory) return scene.waker;
  const Interval sleep = scene.turn.sleep();
  return 2 * wakers_.outline(scene.task, scene.turn, sleep).queued > sleep.length() ? scene.waker : TaskId::None;
}

void Explainer::add_sleep(TaskId id, const Turn& turn, Interval interval, const Above& above) {
  const Site& site = history_.sites[turn.site];
  Asleep scene{{wakers_, *memo_, id, turn},
               wakers_.of(id, turn),
               wakers_.never_ended(id, turn),
               wakers_.habits_of(id)->at(site) != nullptr};
  if (scene.never_ended) scene.waker = TaskId::None;
  if (scene.waker != TaskId::None && history_.is_kernel_thread(scene.waker) && !always_holds_up(turn.state) &&
      2 * wakers_.outline(id, turn, turn.sleep()).held_up_or_busy() < turn.sleep().length()) {
    scene.waker = TaskId::None;
  }
  // A futex at which the thread does not rest is no habit of its, however often it waits there.
  scene.is_habit &= site.kind != WaitKind::Futex || !wakers_.habits_of(id)->rests_elsewhere();
  Part part{PartKind::Asleep, history_.task(id).ref, turn.prio, no_cpu, turn.irq(), claim(scene)};
  part.ender = scene.never_ended ? Ender::Nothing : turn.ender;
  part.blocked = turn.state == TaskState::Blocked;
  part.place = site.place;
  part.call = site.call;
  const TaskId next = above.depth < threshold::deepest_chain ? task_to_follow(scene, part.claim) : TaskId::None;
  if (next == TaskId::None) return add_leaf(above.node, part, interval.length(), above);
  follow(part, turn, next, interval, above);
}

// A lock that is handed on was held by someone else while the waker waited for it too.
void Explainer::follow(Part sleep, const Turn& turn, TaskId waker, Interval interval, Above above) {
  ++above.depth;
  const auto follow_until = [&](Nanos time) {
    const Interval held{std::exchange(interval.begin, time), time};
    if (held.length() == 0) return;
    sleep.waker = history_.task(waker).ref;
    add_thread(waker, held,
               {tally_->add(above.node, sleep, held.length()), above.victim, above.prio,
                above.verdict.value_or(sleep.claim.verdict), above.depth});
  };
  if (sleep.claim.verdict == Verdict::Lock && above.depth < threshold::deepest_chain) {
    history_.for_turns(waker, interval, [&](const Turn& other) {
      const Interval queueing = other.sleep().clipped_to(interval);
      if (!other.slept() || queueing.length() == 0 || !is_same_lock(sleep.task.id, turn, waker, other)) return;
      const TaskId holder = wakers_.of(waker, other);
      if (holder == TaskId::None || holder == sleep.task.id) return;
      follow_until(queueing.begin);
      follow(sleep, turn, holder, queueing, above);
      interval.begin = queueing.end;
    });
  }
  follow_until(interval.end);
}

bool Explainer::is_same_lock(TaskId id, const Turn& turn, TaskId other, const Turn& others) const {
  const Site& a = history_.sites[turn.site];
  const Site& b = history_.sites[others.site];
  if (a.kind != b.kind || a.kind == WaitKind::Unknown || a.object != b.object) return false;
  const bool has_address = a.object != 0 && a.kind != WaitKind::FileLock;
  return has_address || a.code == b.code || history_.family_of(id) == history_.family_of(other);
}

void Explainer::add_delay(TaskId id, const Turn& turn, Interval interval, const Above& above) {
  Queued scene{{wakers_, *memo_, id, turn}, turn.prio};
  Nanos since = interval.begin;
  const auto stay_until = [&](Nanos time, CpuId cpu) {
    scene.cpu = cpu;
    if (const Interval stay{since, std::min(time, interval.end)}; stay.length() > 0) add_stay(scene, stay, above);
    since = std::max(since, time);
  };
  if (turn.moved) {
    history_.moves.visit(index_of(id), interval.begin + 1, [&](const Move& move) {
      // sched_waking names only the CPU that the thread last ran on. If that went idle, the thread was not there.
      scene.is_guess = move.end == turn.in && turn.ender != Ender::Nothing && !history_.outcome->coverage.has_targets;
      if (move.end <= turn.in && !(scene.is_guess && history_.idle_time(move.from, turn.delay()) > 0))
        stay_until(move.end, move.from);
      return move.end <= turn.in && since < interval.end;
    });
  }
  stay_until(interval.end, turn.cpu);
  if (scene.idle_cpus) tally_->offer_idle_cpus(interval.length(), *scene.idle_cpus);
}

void Explainer::add_stay(Queued& scene, Interval stay, const Above& above) {
  Part queued{PartKind::Queued, history_.task(scene.task).ref, scene.turn.prio, scene.cpu};
  if (cause::yield(scene)) queued.place = scene.site().place;
  const Tally::Index node = tally_->add(above.node, queued, stay.length());
  idle_cpus_during(scene);
  Nanos since = stay.begin;
  history_.holds.visit(scene.cpu, stay.begin + 1, [&](const Hold& hold) {
    scene.holder = hold;
    add_hold(scene, {since, std::min(hold.end, stay.end)}, node, above);
    since = std::min(hold.end, stay.end);
    return since < stay.end;
  });
  add_leaf(node, {}, stay.end - since, above);
}

// Splits one task's hold on the CPU at its interrupts, and where it leaves an idle state.
void Explainer::add_hold(Queued& scene, Interval held, Tally::Index node, const Above& above) {
  scene.held_for = held.length();
  if (const auto inherited = history_.last_note(scene.task, FactKind::Priority, {scene.turn.ready, held.begin}))
    scene.prio = static_cast<Prio>(inherited->extra);
  const auto add_until = [&](Nanos time, const Spell* interrupt) {
    scene.interrupt = interrupt;
    scene.interval = {held.begin, std::min(time, held.end)};
    if (const auto exit = interrupt ? std::nullopt : idle_exit_in(scene); exit && exit->end < scene.interval.end) {
      const Nanos end = std::exchange(scene.interval.end, exit->end);
      add_span(scene, node, above);
      scene.interval = {exit->end, end};
    }
    if (scene.interval.length() == 0) return;
    add_span(scene, node, above);
    held.begin = scene.interval.end;
  };
  history_.interrupts.visit(scene.cpu, held.begin + 1, [&](const Spell& interrupt) {
    add_until(interrupt.begin, nullptr);
    add_until(interrupt.end, &interrupt);
    return held.length() > 0;
  });
  add_until(held.end, nullptr);
}

void Explainer::add_span(const Queued& scene, Tally::Index node, const Above& above) {
  Part part{.claim = claim(scene)};
  part.claim.proven &= !scene.is_guess || part.claim.verdict == Verdict::Quota;
  if (scene.interrupt) {
    part.kind = scene.interrupt->soft ? PartKind::SoftIrq : PartKind::Irq;
    part.irq = scene.interrupt->name;
  } else if (scene.has_rival()) {
    part = {PartKind::Held, history_.task(scene.holder.task).ref, scene.holder.prio, no_cpu, NameId::None, part.claim};
  } else if (scene.holder.idle) {
    part.kind = PartKind::Idle;
  }
  const Verdict found = part.claim.verdict;
  if (found == Verdict::HigherPriority || found == Verdict::NoPreemption)
    add_samples(scene.holder.task, scene.interval);
  Above here = above;
  if (above.verdict) {
    // A thread that waits for one in its own throttled group is held up by that quota itself.
    const bool shares_quota = part.claim.subject.empty()
                                  ? history_.task(above.victim).ref.process() == history_.task(scene.task).ref.process()
                                  : scene.group(above.victim).starts_with(part.claim.subject);
    if (found == Verdict::Quota && shares_quota) here.verdict = Verdict::Quota;
    if (found != Verdict::Quota && is_inversion(above.victim, above.prio, scene))
      here.verdict = Verdict::PriorityInversion;
  }
  add_leaf(node, part, scene.interval.length(), here);
}

void Explainer::add_samples(TaskId id, Interval interval, Running* running) {
  if (!history_.has(FactKind::Sample) || interval.length() == 0) return;
  History::for_notes(history_.thread_notes, index_of(id), FactKind::Sample, {interval.begin + 1, interval.end},
                     [&](const Note& sample) {
                       const Place& place = history_.sites.place_of(sample.stack(), sample.end);
                       tally_->add_sample(id, place);
                       if (!running) return;
                       ++running->samples;
                       running->samples_in_faults += place.kind == WaitKind::Fault ? 1 : 0;
                       running->samples_in_reclaim += place.kind == WaitKind::Reclaim ? 1 : 0;
                     });
}

void Explainer::add_running(const Cycle& cycle) {
  Running running;
  std::map<NameId, Nanos> interrupts;
  Nanos reclaiming_since = unknown;
  Turn last;
  history_.for_turns(cycle.task, cycle.interval, [&](const Turn& turn) {
    const Interval run = turn.run().clipped_to(cycle.interval);
    if (run.length() == 0) return;
    ++steps_;
    if (turn.slept() && history_.sites[turn.site].kind == WaitKind::Fault &&
        last.run().length() < threshold::least_felt)
      running.before_faults += last.run().length();
    last = turn;
    running.time += run.length();
    running.stolen += history_.stolen_time(turn.cpu, run);
    history_.interrupts.visit(turn.cpu, run.begin, [&](const Spell& it) {
      const Nanos time = run.clipped_to({it.begin, it.end}).length();
      interrupts[it.name] += time;
      running.interrupted += time;
      return it.end < run.end;
    });
    add_samples(cycle.task, run, &running);
    history_.thread_notes.visit(index_of(cycle.task), run.begin, [&](const Note& note) {
      if (note.end > run.end) return false;
      if (note.kind == FactKind::Faults) running.faults += static_cast<std::uint32_t>(note.value);
      if (note.kind != FactKind::Reclaim) return true;
      if (known(reclaiming_since)) running.reclaiming += note.end - std::max(reclaiming_since, run.begin);
      reclaiming_since = note.name() != NameId::None ? note.end : unknown;
      return true;
    });
  });
  const auto longest = std::ranges::max_element(interrupts, {}, [](const auto& it) { return it.second; });
  if (longest != interrupts.end()) running.main_interrupt = history_.names[longest->first];
  for (const auto& [found, time] : claim({wakers_, *memo_, cycle.task, last}, running, cycle.busy))
    add_leaf(Tally::whole, {PartKind::Running, history_.task(cycle.task).ref, last.prio, last.cpu, NameId::None, found},
             time, {});
}

}  // namespace timehist
