// Fills a Strip from a History, which spares it a pass.
#pragma once

#include "core/views/timeline/strip.h"
#include "core/why/findings.h"

namespace timehist {

// The story's lanes around its worst stall. The caller sets the columns.
StripPlan strip_plan(const Story& story, const History& history);

Strip draw(const StripPlan& plan, const History& history);

// The steps of that, for a part of the window. A thread's part may not end inside a turn, unless the window does.
void draw_cpu(Strip& strip, const History& history, CpuId cpu, Interval part);
void draw_thread(Strip& strip, const History& history, const TaskRef& task, Interval part);
void draw_losses(Strip& strip, const History& history);

// When the thread left its CPU before this turn. One that was forked then had not been asleep.
inline Nanos left_before(const Turn& turn, const Task& task) {
  return turn.older && known(task.born) ? unknown : turn.left;
}

}  // namespace timehist
