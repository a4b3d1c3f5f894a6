#include "core/why/drawing.h"

#include <algorithm>

namespace timehist {

StripPlan strip_plan(const Story& story, const History& history) {
  const Interval stall = story.worst().interval;
  const Nanos margin = stall.length() / 12 + 1;
  return {Interval{stall.begin - margin, stall.end + margin}.clipped_to(history.outcome->span), 0, story.cpu_lanes,
          story.thread_lanes};
}

[[gnu::flatten]] void draw_cpu(Strip& strip, const History& history, CpuId cpu, Interval part) {
  Nanos begin = part.begin;
  history.holds.visit(cpu, part.begin, [&](const Hold& hold) {
    strip.add_to_cpu(Slice{.begin = std::exchange(begin, hold.end),
                           .end = std::min(hold.end, part.end),
                           .task = history.task(hold.task).ref,
                           .cpu = cpu,
                           .start = hold.task == TaskId::None ? Start::Unknown : Start::Seen});
    return hold.end < part.end;
  });
  history.interrupts.visit(cpu, part.begin, [&](const Spell& it) {
    strip.on(Interrupt{std::max(it.begin, part.begin), std::min(it.end, part.end), it.name, cpu});
    return it.end < part.end;
  });
}

[[gnu::flatten]] void draw_thread(Strip& strip, const History& history, const TaskRef& task, Interval part) {
  const Task& life = history.task(task.id);
  history.for_turns(task.id, {part.begin + 1, part.end}, [&](const Turn& turn) {
    if (!known(turn.in)) return;
    strip.on(Wait{.left = left_before(turn, life),
                  .ready = turn.ready,
                  .end = turn.in,
                  .task = task,
                  .state = turn.state,
                  .open = turn.open});
    strip.add_to_thread(Slice{.begin = turn.in, .end = turn.end, .task = task, .start = Start::Seen});
  });
}

void draw_losses(Strip& strip, const History& history) {
  history.gaps.visit(0, strip.grid().window().begin, [&strip](const Spell& gap) {
    strip.on(Gap{.begin = gap.begin, .end = gap.end, .cpu = gap.cpu});
    return true;
  });
}

Strip draw(const StripPlan& plan, const History& history) {
  Strip strip(plan);
  for (const CpuLane& lane : strip.cpus()) draw_cpu(strip, history, lane.cpu, plan.window);
  for (const ThreadLane& lane : strip.threads()) draw_thread(strip, history, lane.task, plan.window);
  draw_losses(strip, history);
  return strip;
}

}  // namespace timehist
