#include "core/why/cycle_figures.h"

#include "core/why/cycles/slice_cycles.h"

namespace timehist {

void measure_cycles(const History& history, DelayKind kind, const NameList& patterns, Latency& latency) {
  const Wakers wakers(history);
  const SliceCycles slices(history, patterns);
  for (std::size_t i = 0; i < history.selected.size(); ++i) {
    if (!history.selected[i]) continue;
    const Task& task = history.task(static_cast<TaskId>(i));
    const TaskId id = task.ref.id;
    // If it is not seen, the length is only an upper bound.
    const auto add = [&](const auto& where, Nanos length, Nanos end, bool is_seen = true) {
      if (!is_seen) return latency.add(Doubt{{end - length, end}, task.ref, where.cpu, where.prio});
      latency.add(Wait{.ready = end - length,
                       .end = end,
                       .task = task.ref,
                       .waker = {},
                       .cpu = where.cpu,
                       .prio = where.prio,
                       .open = where.open});
    };
    if (!patterns.empty()) {
      slices.for_each(id, [&](const Cycle& it, const CycleSketch&) { add(it, it.interval.length(), it.interval.end); });
      continue;
    }
    if (kind == DelayKind::Timer) {
      history.for_turns(id, {0, end_of_time}, [&](const Turn& turn) {
        const Nanos end = known(turn.in) ? turn.in : turn.end;
        if (turn.timed && turn.wait_selected) add(turn, turn.late + end - turn.ready, end, known(turn.in));
      });
      continue;
    }
    const auto take = [&](const Cycle& cycle, const CycleSketch&) {
      const Interval time = cycle.interval;
      const bool is_sure = cycle.unsure == 0 && !history.lost_events_in({time.begin - 1, time.end + 1});
      // If it has run for too long anyway, the unseen time is lost whether it ran or was queued then.
      if (kind == DelayKind::Stall)
        return add(cycle, cycle.lost() + cycle.unseen, time.end, is_sure && (cycle.unseen == 0 || cycle.busy > 0));
      if (!cycle.is_piece) add(cycle, time.length(), time.end, is_sure);
    };
    const Cycles cycles(wakers, id, false);
    const bool has_ends =
        kind == DelayKind::Cycle && (cycles.between_rests() || (known(task.born) && known(task.died)));
    cycles.for_each(take, has_ends ? Interval{0, end_of_time} : Cycles::no_time);
  }
  latency.finish(*history.outcome);
}

}  // namespace timehist
