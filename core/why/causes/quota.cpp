// The thread's cgroup had used up its CPU time, whoever had the CPU meanwhile.
#include <algorithm>

#include "core/why/causes/causes.h"

namespace timehist {
namespace {

Claim recorded_quota(const Queued& scene, std::string_view path) {
  const Fact* limit = scene.history().traits.of_group(path, FactKind::Quota, scene.turn.in);
  if (!limit || limit->value == 0) return {.verdict = Verdict::Quota, .proven = true, .subject = path};
  return {Verdict::Quota,
          true,
          Reason::Limit,
          TaskId::None,
          static_cast<Nanos>(limit->value),
          limit->extra * microsecond,
          path};
}

cause::Found throttling_in(const Queued& scene) {
  const Interval delay = scene.turn.delay();
  Nanos throttled = 0;
  NameId path = NameId::None;
  // It is told as the thread leaves its CPU, or once it has one again.
  const Interval told{known(scene.turn.left) ? std::max(scene.turn.left, delay.begin - millisecond) : delay.begin,
                      std::min(delay.end + millisecond, std::max(scene.turn.end - 1, delay.end))};
  History::for_notes(
      scene.history().thread_notes, index_of(scene.task), FactKind::Throttled,
      {told.begin - 50 * microsecond, told.end}, [&](const Note& note) {
        const auto length = static_cast<Nanos>(std::min<std::uint64_t>(note.value, note.end));
        const Interval interval = length == 0 ? Interval{note.end, delay.end} : Interval{note.end - length, note.end};
        throttled += interval.clipped_to(delay).length();
        if (interval.clipped_to(delay).length() > 0) path = note.name();
      });
  if (throttled == 0 || 2 * throttled < delay.length()) return std::nullopt;
  return recorded_quota(scene, scene.history().names[path]);
}

// Waiting for a turn does not leave the CPU idle, or to one task of no greater claim, for so long.
bool is_beyond_sharing(const History& history, const Turn& turn) {
  const Interval delay = turn.delay();
  if (delay.length() < threshold::least_throttling || turn.cpu == no_cpu) return false;
  std::map<TaskId, Nanos> times;
  Nanos begin = delay.begin;
  std::size_t left = 64;  // That many turns show how the CPU was shared.
  history.holds.visit(turn.cpu, delay.begin, [&](const Hold& hold) {
    const Nanos end = std::min(hold.end, delay.end);
    if (hold.task != TaskId::None && (hold.idle || hold.prio >= turn.prio)) times[hold.task] += end - begin;
    begin = end;
    return end < delay.end && --left > 0;
  });
  const auto is_long = [&](const auto& it) {
    return it.second >= std::max(threshold::least_throttling, (begin - delay.begin) / 3);
  };
  return std::any_of(times.begin(), times.end(), is_long);
}

// A quota is refilled on a fixed grid, and people give it a round period.
Nanos refill_period(const History& history, TaskId id) {
  constexpr std::size_t most_ends = 200;
  std::vector<Nanos> ends;
  std::vector<Nanos> delays;
  for (const TaskId thread : history.siblings_of(id)) {
    history.turns.visit(index_of(thread), 0, [&](const Turn& turn) {
      if (!turn.open && !is_real_time(turn.prio) && is_beyond_sharing(history, turn)) {
        ends.push_back(turn.in);
        delays.push_back(turn.delay().length());
      }
      return ends.size() < most_ends;
    });
  }
  std::sort(ends.begin(), ends.end());
  const auto is_one_refill = [](Nanos a, Nanos b) { return b - a <= threshold::refill_jitter; };
  ends.erase(std::unique(ends.begin(), ends.end(), is_one_refill), ends.end());
  // The kernel's default comes first. Few delays outlast a refill.
  for (const Nanos period : {100 * millisecond, second, 500 * millisecond, 250 * millisecond, 200 * millisecond,
                             50 * millisecond, 25 * millisecond, 20 * millisecond}) {
    if (2 * std::ranges::count_if(delays, [period](Nanos it) { return it > 2 * period; }) > std::ssize(delays))
      continue;
    const Nanos jitter = std::min(threshold::refill_jitter, period / 10);
    for (const Nanos first : ends) {
      const auto count = std::count_if(ends.begin(), ends.end(),
                                       [&](Nanos end) { return ((end - first) % period + period) % period <= jitter; });
      if (count >= threshold::fewest_for_habit && 3 * count >= 2 * std::ssize(ends)) return period;
    }
  }
  return unknown;
}

cause::Found likely_throttling_in(const Queued& scene) {
  const History& history = scene.history();
  if (!is_beyond_sharing(history, scene.turn)) return std::nullopt;
  const auto is_limit = [](const Fact& quota) { return quota.value != 0; };
  const Fact* limit = history.traits.find_above(scene.group(scene.task), FactKind::Quota, is_limit);
  if (!limit && history.has(FactKind::Quota)) return std::nullopt;
  const std::scoped_lock lock(scene.memo.mutex);
  const auto [entry, is_new] = scene.memo.refill_periods.try_emplace(history.task(scene.task).ref.process());
  if (is_new) entry->second = refill_period(history, scene.task);
  if (!known(entry->second)) return std::nullopt;
  if (!limit) return Claim{.verdict = Verdict::Quota, .reason = Reason::Grid, .against = entry->second};
  Claim found = recorded_quota(scene, history.names[limit->name()]);
  found.proven = false;
  return found;
}

}  // namespace

cause::Found cause::quota(const Queued& scene) {
  if (is_real_time(scene.prio)) return std::nullopt;  // A quota binds only ordinary tasks.
  if (!scene.quota)
    scene.quota = scene.history().has(FactKind::Throttled) ? throttling_in(scene) : likely_throttling_in(scene);
  return *scene.quota;
}

}  // namespace timehist
