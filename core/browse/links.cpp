#include "core/browse/links.h"

namespace timehist {

Link waker_of(const Wakers& wakers, const Stretch& stretch) {
  if (!stretch.turn || !may_be_task(stretch.turn->ender) || stretch.turn->timed_out) return {};
  const Turn& turn = *stretch.turn;
  if (wakers.history().task(turn.waker()).ref.tid <= idle_tid) return {};
  return {turn.waker(), turn.ready - 1, wakers.of(stretch.task, turn) == turn.waker()};
}

Link holder_of(const Wakers& wakers, const Stretch& stretch, Nanos time) {
  const History& history = wakers.history();
  if (!stretch.turn || stretch.kind == Stretch::Kind::Running) return {};
  const Turn& turn = *stretch.turn;
  if (stretch.kind == Stretch::Kind::Waiting) {
    const CpuId cpu = cpu_of(history, stretch, time);
    return cpu == no_cpu ? Link{} : Link{stretch_at(history, {cpu}, time).task, time, true};
  }
  const WaitKind kind = history.sites[turn.site].kind;
  const bool is_lock = kind == WaitKind::Mutex || kind == WaitKind::FileLock || kind == WaitKind::KernelLock;
  if (!is_lock && kind != WaitKind::Futex) return {};
  // The owner was noted as the sleep began. Whoever ended the sleep had the lock last.
  const TaskId owner = wakers.lock_owner(stretch.task, turn);
  const TaskId last = wakers.never_ended(stretch.task, turn) ? TaskId::None : wakers.of(stretch.task, turn);
  if (owner == TaskId::None) return {history.task(last).ref.is_idle() ? TaskId::None : last, time, is_lock};
  return {owner, last == owner || last == TaskId::None ? time : stretch.interval.begin, true};
}

CpuId cpu_of(const History& history, const Stretch& stretch, Nanos time) {
  if (!stretch.turn) return no_cpu;
  CpuId cpu = stretch.turn->cpu;
  if (stretch.kind != Stretch::Kind::Waiting || !stretch.turn->moved) return cpu;
  history.moves.visit(index_of(stretch.task), time + 1, [&](const Move& move) {
    if (move.end <= stretch.turn->in) cpu = move.from;
    return false;
  });
  return cpu;
}

}  // namespace timehist
