#include "core/select/stream_filter.h"

namespace timehist {
namespace {

// With `children` it selects by process from the start, even if it is told only later whose they are.
Criteria by_some_process(Criteria criteria) {
  if (criteria.children && !criteria.by_process()) criteria.pids.append(idle_tid);
  return criteria;
}

}  // namespace

StreamFilter::StreamFilter(const Criteria& criteria, const NameTable& names)
    : filter_(by_some_process(criteria), names),
      members_(criteria, names),
      by_members_(criteria.children || !criteria.process_names.empty()) {
  if (!criteria.cgroups.empty()) filter_.use_cgroups(cgroups_);
}

Wanted StreamFilter::wanted() const {
  Wanted wanted = by_members_ ? members_.wanted() : Wanted{};
  if (filter_.cgroups()) wanted |= cgroups_.wanted();
  return wanted;
}

void StreamFilter::consume(const RecordBatch& batch) {
  if (by_members_) members_.consume(batch);
  if (filter_.cgroups()) cgroups_.consume(batch);
}

Filter& StreamFilter::as_of(const TaskTable& tasks) {
  if (by_members_) filter_.select_processes(members_.members_of(tasks));
  if (filter_.cgroups()) cgroups_.settle(tasks);
  return filter_;
}

void StreamFilter::inherit(const TaskTable& tasks, StreamFilter& other, const TaskTable& others_tasks) {
  if (!by_members_) return;
  const std::vector<bool> members = other.members_.members_of(others_tasks);
  tasks.for_each([&](const Task& task) {
    const Task* const before = others_tasks.latest(task.ref.tid);
    if (tasks.latest(task.ref.tid) == &task && before && members[index_of(before->ref.id)]) members_.admit(task.ref.id);
  });
}

}  // namespace timehist
