#include "core/views/latency.h"

#include <algorithm>

namespace timehist {

[[gnu::flatten]] void Latency::consume(const RecordBatch& batch) {
  batch.visit(*this, groups_);
  for (const Doubt& doubt : batch.doubts) on(doubt);
}

[[gnu::noinline]] std::size_t Latency::index_of_cgroup(TaskId task, Nanos time) {
  const NameId path = cgroups_->of(task, time);
  const std::size_t index = cgroup_indexes_.try_emplace(path, cgroup_indexes_.size()).first->second;
  groups_.ensure(index).task.name = path;
  return index;
}

LatencyGroup& Latency::group_of(const TaskRef& task, CpuId cpu, Prio prio, Nanos time) {
  const std::size_t index = by_ == GroupBy::Thread     ? index_of(task.id)
                            : by_ == GroupBy::Cpu      ? cpu
                            : by_ == GroupBy::Cgroup   ? index_of_cgroup(task.id, time)
                            : by_ == GroupBy::Priority ? std::clamp<int>(prio, -1, 255) + 1
                                                       : index_of(task.id);
  return groups_.ensure(index);
}

void Latency::RunTimes::on(const Slice& slice) {
  Filter& filter = latency_.filter_;
  if (slice.task.tid <= idle_tid || slice.start == Start::Unknown || !filter.shows(slice)) return;
  Nanos& run = latency_.group_of(slice.task, slice.cpu, slice.filtered_prio(), slice.end).run;
  run = std::max<Nanos>(run, 0) + slice.interval().clipped_to(filter.window()).length();
}

[[gnu::noinline]] void Latency::on(const Doubt& doubt) {
  if (!doubt.is_delay() || (kind_ == DelayKind::Preempt && doubt.about == Doubt::About::DelayAfterSleep)) return;
  if (filter_.concerns(doubt)) add(doubt);
}

void Latency::add(const Doubt& doubt) {
  if (by_ == GroupBy::Cpu && doubt.cpu == no_cpu) return;
  ++unseen_count_;
  group_of(doubt.task, doubt.cpu, doubt.prio, doubt.stretch.end)
      .delays.add_unseen(doubt.stretch.length(), doubt.stretch.end);
}

void Latency::on(const Wait& wait) {
  if (kind_ != DelayKind::All && wait.preempted() != (kind_ == DelayKind::Preempt)) return;
  if (filter_.shows_delay(wait)) add(wait);
}

void Latency::add(const Wait& wait) {
  if (by_ == GroupBy::Cpu && wait.cpu == no_cpu) return;
  Distribution& delays = group_of(wait.task, wait.cpu, wait.prio, wait.end).delays;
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
    if (!thread.has_figures() && !thread.delays.unseen) continue;
    if (by_ == GroupBy::Process) thread.task = tasks[leaders[i]].ref;
    const std::size_t key = by_ == GroupBy::Process ? index_of(thread.task.id) : index_of(thread.task.name);
    LatencyGroup& first = *firsts.try_emplace(key, &thread).first->second;
    if (&first == &thread) continue;
    first.threads = (first.has_figures() ? first.threads : 0) + (thread.has_figures() ? 1 : 0);
    first.delays.merge(thread.delays);
    if (known(thread.run)) first.run = std::max<Nanos>(first.run, 0) + thread.run;
    thread = {};
  }
}

void Latency::finish(const Outcome& outcome) {
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (by_ == GroupBy::Cpu || by_ == GroupBy::Priority) {
      groups_[i].number = static_cast<int>(i) - (by_ == GroupBy::Priority ? 1 : 0);
    } else if (by_ != GroupBy::Cgroup) {
      groups_[i].task = outcome.tasks[static_cast<TaskId>(i)].ref;
    }
  }
  if (by_ == GroupBy::Process || by_ == GroupBy::Comm) merge_threads(outcome.tasks);
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (groups_[i].has_figures() || groups_[i].delays.unseen) found_.push_back(&groups_[i]);
    seen_count_ += groups_[i].delays.stats.count();
  }
  const auto has_figures = [](const LatencyGroup* group) { return group->has_figures(); };
  seen_groups_ = std::stable_partition(found_.begin(), found_.end(), has_figures) - found_.begin();
}

}  // namespace timehist
