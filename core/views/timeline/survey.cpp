#include "core/views/timeline/survey.h"

#include <algorithm>
#include <utility>

namespace timehist {

[[gnu::flatten]] void Survey::consume(const RecordBatch& batch) { batch.visit(*this); }

void Survey::on(const Slice& slice) {
  recorded_[slice.cpu] = 1;
  const Interval window = filter_.window();
  if (!window.overlaps(slice.interval())) return;
  if ((++slices_ & (stride_ - 1)) == 0) [[unlikely]]
    add_milestone(slice.end);
  const bool shown = filter_.shows(slice);
  if (slice.task.is_idle() || !slice.task.exists()) return;
  SurveyedThread& thread = threads_.ensure(index_of(slice.task.id));
  thread.selected |= shown && selects_;
  ++thread.slices;
  if (slice.start != Start::Unknown) thread.run += slice.interval().clipped_to(window).length();
}

void Survey::on(const Wait& wait) {
  if (!known(wait.ready) && !known(wait.left)) return;
  SurveyedThread& thread = threads_.ensure(index_of(wait.task.id));
  // Where the filters take some of a thread's waits, its worst delay is among those, as in `latency`.
  const bool shown = selects_ && filter_.shows(wait);
  if (shown && !std::exchange(thread.has_shown_wait, true)) thread.worst_delay = unknown;
  thread.selected |= shown;
  if (wait.delay() <= thread.worst_delay || shown != thread.has_shown_wait) return;
  if (!filter_.has_delay(wait) || !filter_.in_place(wait)) return;
  thread.worst_delay = wait.delay();
  thread.worst_delay_end = wait.end;
}

[[gnu::noinline]] void Survey::add_milestone(Nanos time) {
  constexpr std::size_t most = 1 << 18;
  milestones_.push_back(time);
  if (milestones_.size() < most) return;
  for (std::size_t i = 0; i < most / 2; ++i) milestones_[i] = milestones_[2 * i + 1];
  milestones_.resize(most / 2);
  stride_ *= 2;
}

void Survey::finish(const Outcome& outcome) {
  window_ = outcome.window;
  threads_.ensure(0);
  for (CpuId cpu = 0; cpu < max_cpus; ++cpu) {
    if (recorded_[cpu] != 0 && filter_.selects(cpu)) cpus_.push_back(cpu);
  }
  outcome.tasks.for_each([this](const Task& task) {
    const SurveyedThread& thread = (*this)[task.ref.id];
    if (selects_ ? thread.selected : known(thread.worst_delay)) ranking_.push_back(task.ref);
  });
  const auto rank = [this](const TaskRef& task) {
    return std::tuple(-(*this)[task.id].worst_delay, -(*this)[task.id].run, task.id);
  };
  std::sort(ranking_.begin(), ranking_.end(), [&](const TaskRef& a, const TaskRef& b) { return rank(a) < rank(b); });
}

std::vector<TaskId> Survey::busiest(std::size_t count) const {
  std::vector<TaskId> ids;
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    if (threads_[i].run > 0) ids.push_back(static_cast<TaskId>(i));
  }
  count = std::min(count, ids.size());
  std::partial_sort(ids.begin(), ids.begin() + count, ids.end(), [this](TaskId a, TaskId b) {
    return std::pair(-(*this)[a].run, a) < std::pair(-(*this)[b].run, b);
  });
  return {ids.begin(), ids.begin() + count};
}

}  // namespace timehist
