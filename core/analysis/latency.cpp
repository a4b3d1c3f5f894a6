#include "core/analysis/latency.h"

#include <algorithm>

namespace timehist {

[[gnu::flatten]] void Latency::consume(const RecordBatch& batch) { batch.visit(*this, groups_); }

void Latency::on(const Wait& wait) {
  if (kind_ != DelayKind::All && wait.preempted() != (kind_ == DelayKind::Preempt)) return;
  if (!filter_.shows_delay(wait) || (by_ == GroupBy::Cpu && wait.cpu == no_cpu)) return;
  const std::size_t index = by_ == GroupBy::Cpu        ? wait.cpu
                            : by_ == GroupBy::Priority ? std::clamp<int>(wait.prio, -1, 255) + 1
                                                       : index_of(wait.task.id);
  Distribution& delays = groups_.ensure(index).delays;
  const Nanos delay = wait.end - wait.ready;
  wait.open ? delays.add_unfinished(delay, wait.end) : delays.add(delay, wait.end);
  if (delay > worst_.delay()) worst_ = wait;
}

// Each thread's delays go to the first thread of its process, or with its name.
void Latency::merge_threads(const TaskTable& tasks) {
  const std::vector<TaskId> leaders = by_ == GroupBy::Process ? process_leaders(tasks) : std::vector<TaskId>();
  tsl::robin_map<std::size_t, LatencyGroup*> firsts;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    LatencyGroup& thread = groups_[i];
    if (thread.delays.empty()) continue;
    if (by_ == GroupBy::Process) thread.task = tasks[leaders[i]].ref;
    const std::size_t key = by_ == GroupBy::Process ? index_of(thread.task.id) : index_of(thread.task.name);
    LatencyGroup& first = *firsts.try_emplace(key, &thread).first->second;
    if (&first == &thread) continue;
    first.delays.merge(thread.delays);
    ++first.threads;
    thread.delays = {};
  }
}

void Latency::finish(const Outcome& outcome) {
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (by_ == GroupBy::Cpu || by_ == GroupBy::Priority) {
      groups_[i].number = static_cast<int>(i) - (by_ == GroupBy::Priority ? 1 : 0);
    } else {
      groups_[i].task = outcome.tasks[static_cast<TaskId>(i)].ref;
    }
  }
  if (by_ == GroupBy::Process || by_ == GroupBy::Comm) merge_threads(outcome.tasks);
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (!groups_[i].delays.empty()) found_.push_back(&groups_[i]);
  }
}

}  // namespace timehist
