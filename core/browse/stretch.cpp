#include "core/browse/stretch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/why/drawing.h"

namespace timehist {
namespace {

// So that a key answers at once, however much a column holds.
constexpr std::size_t most_entries_searched = 200'000;

// In order. Those that it lacks are empty, at its end or at the start of the next.
std::array<Stretch, 3> stretches_of(const Task& task, const Turn& turn) {
  using enum Stretch::Kind;
  const Nanos in = known(turn.in) ? turn.in : turn.end;
  const Nanos ready = turn.has_delay() ? turn.ready : in;
  const Nanos left = known(turn.in) && known(left_before(turn, task)) ? turn.left : ready;
  const bool slept = !is_runnable(turn.state) && (known(turn.ready) || turn.open);
  return {{{slept ? Asleep : Off, {left, ready}, task.ref.id},
           {Waiting, {ready, in}, task.ref.id},
           {Running, {in, turn.end}, task.ref.id}}};
}

template <typename Entry>
Nanos last_end_by(const Lanes<Entry>& lanes, std::size_t lane, Nanos time) {
  Nanos end = unknown;
  lanes.visit_back(lane, time + 1, [&end](const Entry& entry) { return !known(end = entry.end); });
  return end;
}

Stretch threads_stretch_at(const History& history, TaskId id, Nanos time) {
  const Interval span = history.outcome->span;
  Nanos next = unknown;
  if (const std::optional<Turn> turn = history.turn_at(id, time)) {
    const std::array<Stretch, 3> stretches = stretches_of(history.task(id), *turn);
    next = stretches.front().interval.begin;
    for (const Stretch& it : stretches) {
      if (next <= time && time < it.interval.end) return {it.kind, it.interval, id, turn};
    }
  }
  const Nanos last = last_end_by(history.turns, index_of(id), time);
  return {known(last) && known(next) ? Stretch::Kind::NoData : Stretch::Kind::Unseen,
          {std::max(last, span.begin), known(next) ? next : span.end},
          id};
}

Stretch cpus_stretch_at(const History& history, CpuId cpu, Nanos time) {
  const Interval span = history.outcome->span;
  Hold hold{.end = span.end};
  history.holds.visit(cpu, time + 1, [&hold](const Hold& found) {
    hold = found;
    return false;
  });
  const Interval interval{std::max(last_end_by(history.holds, cpu, time), span.begin), hold.end};
  if (hold.idle || hold.task == TaskId::None)
    return {hold.idle ? Stretch::Kind::Idle : Stretch::Kind::NoData, interval};
  return {Stretch::Kind::Running, interval, hold.task, history.turn_at(hold.task, hold.end - 1)};
}

}  // namespace

Interval time_seen(const History& history, TaskId thread) {
  const std::optional<Turn> first = history.turn_at(thread, unknown);
  if (!first) return {end_of_time, 0};
  return {stretches_of(history.task(thread), *first).front().interval.begin,
          last_end_by(history.turns, index_of(thread), history.outcome->span.end)};
}

Stretch stretch_at(const History& history, LaneId lane, Nanos time) {
  return lane.cpu != no_cpu ? cpus_stretch_at(history, lane.cpu, time) : threads_stretch_at(history, lane.thread, time);
}

Stretch main_stretch_in(const History& history, LaneId lane, Interval interval, Nanos notable) {
  std::pair<bool, Nanos> best{false, 0};
  Nanos time = interval.begin;
  const auto offer = [&](Interval stretch, bool is_preferred, Nanos weight) {
    if (stretch.clipped_to(interval).length() == 0 || std::pair(is_preferred, weight) <= best) return;
    best = {is_preferred, weight};
    time = std::max(stretch.begin, interval.begin);
  };
  std::size_t left = most_entries_searched;
  if (lane.cpu != no_cpu) {
    Nanos begin = interval.begin;
    history.holds.visit(lane.cpu, begin, [&](const Hold& hold) {
      const Interval held{std::exchange(begin, hold.end), std::min(hold.end, interval.end)};
      offer(held, !hold.idle && hold.task != TaskId::None, held.length());
      return hold.end < interval.end && --left > 0;
    });
  } else {
    history.turns.visit(index_of(lane.thread), interval.begin, [&](const Turn& turn) {
      for (const Stretch& it : stretches_of(history.task(lane.thread), turn)) {
        const bool is_notable = it.kind == Stretch::Kind::Waiting && it.interval.length() >= notable;
        offer(it.interval, is_notable, (is_notable ? it.interval : it.interval.clipped_to(interval)).length());
      }
      return turn.end < interval.end && --left > 0;
    });
  }
  return stretch_at(history, lane, time);
}

}  // namespace timehist
