// The thread is in a ring of waits, or waits for one that is.
#include <algorithm>
#include <set>

#include "core/why/causes/causes.h"

namespace timehist {
namespace {

// The threads of the process that were never woken from a wait for a futex, each with its first try.
const std::vector<std::pair<TaskId, Turn>>& hung_threads(const Asleep& scene) {
  const History& history = scene.history();
  const std::scoped_lock lock(scene.memo.mutex);
  const auto [entry, is_new] = scene.memo.hung_threads.try_emplace(history.task(scene.task).ref.process());
  for (const TaskId id : is_new ? history.siblings_of(scene.task) : std::span<const TaskId>()) {
    std::optional<Turn> first;
    history.turns.visit_back(index_of(id), end_of_time, [&](const Turn& turn) {
      if (!turn.slept() || turn.state != TaskState::Sleeping) return true;
      const WaitKind kind = history.sites[turn.site].kind;
      const bool is_hung = (kind == WaitKind::Mutex || kind == WaitKind::Futex) && scene.wakers.never_ended(id, turn);
      if (is_hung) first = turn;
      return is_hung;
    });
    if (first) entry->second.emplace_back(id, *first);
  }
  return entry->second;
}

cause::Found ring_of_owners(const Asleep& scene, TaskId first_owner) {
  const auto& hung = hung_threads(scene);
  std::set<TaskId> passed{scene.task};
  for (TaskId owner = first_owner; passed.insert(owner).second;) {
    const auto waiting = std::find_if(hung.begin(), hung.end(), [owner](const auto& it) { return it.first == owner; });
    if (waiting == hung.end()) return std::nullopt;
    owner = scene.wakers.lock_owner(owner, waiting->second);
  }
  return Claim{Verdict::Deadlock, true, Reason::None, first_owner};
}

}  // namespace

cause::Found cause::deadlock(const Asleep& scene) {
  const Site& site = scene.site();
  if (!scene.never_ended || (site.kind != WaitKind::Mutex && site.kind != WaitKind::Futex)) return std::nullopt;
  if (const TaskId owner = scene.wakers.lock_owner(scene.task, scene.turn); owner != TaskId::None)
    return ring_of_owners(scene, owner);
  // Threads that pile up behind one lock wait at the same address or place. Those of a ring each wait at another.
  const auto& hung = hung_threads(scene);
  const auto own = std::ranges::find(hung, scene.task, &std::pair<TaskId, Turn>::first);
  const Nanos since = own != hung.end() ? own->second.left : scene.turn.left;
  for (const auto& [id, turn] : hung) {
    const Site& other = scene.history().sites[turn.site];
    const std::shared_ptr<const Habits> habits = scene.wakers.habits_of(id);
    const bool has_addresses = site.kind == WaitKind::Mutex && site.object != 0 && other.object != 0;
    if ((has_addresses ? other.object != site.object : other.identity != site.identity) &&
        std::abs(turn.left - since) <= threshold::deadlock_window && !habits->at(other) && !habits->lives_at(other)) {
      return Claim{Verdict::Deadlock, false, Reason::None, id};
    }
  }
  return std::nullopt;
}

}  // namespace timehist
