#include "core/analysis/process_members.h"

#include <tsl/robin_map.h>

#include <utility>

namespace timehist {

void ProcessMembers::on(const Slice& slice) {
  note(slice.task);
  note(slice.next);
}

void ProcessMembers::note(const TaskRef& task) {
  Naming& naming = namings_.ensure(index_of(task.id));
  if (task.name == naming.last) return;
  naming.renamed = naming.last != NameId::None;
  (naming.renamed ? naming.matched_later : naming.matched_first) |= criteria_.process_names.matches(names_[task.name]);
  naming.last = task.name;
}

// A child that bore its parent's name only until it chose its own, or ran another program, is not that program.
bool ProcessMembers::is_named(const Task& leader) const {
  const Naming& naming = namings_[index_of(leader.ref.id)];
  const Naming& parent = namings_[index_of(leader.parent)];
  const bool only_inherited = naming.renamed && known(leader.born) && (parent.matched_first || parent.matched_later);
  return naming.matched_later || (naming.matched_first && !only_inherited);
}

void ProcessMembers::finish(const Outcome& outcome) {
  const TaskTable& tasks = outcome.tasks;
  namings_.ensure(tasks.size());
  tasks.for_each([&](const Task& task) { note(task.ref); });

  // A process is known by its leader. Ids rise with time, so the latest leader with a pid is the right one.
  std::vector<TaskId> leaders(tasks.size());
  tsl::robin_map<Tid, TaskId> latest_leader;
  std::vector<bool> chosen(tasks.size());
  tasks.for_each([&](const Task& task) {
    const Tid pid = task.ref.pid != no_tid ? task.ref.pid : task.ref.tid;
    const bool leads = pid == task.ref.tid;
    // Only a fork starts a process: a tid that comes back without one is a thread that took over by exec.
    if (leads && known(task.born)) latest_leader[pid] = task.ref.id;
    const TaskId leader = latest_leader.try_emplace(pid, task.ref.id).first->second;
    leaders[index_of(task.ref.id)] = leader;
    if (criteria_.pids.contains(pid) || (leads && is_named(task))) chosen[index_of(leader)] = true;
  });

  // Processes older than the recording are listed in any order, so a parent may follow its child.
  for (bool grew = criteria_.children; std::exchange(grew, false);) {
    tasks.for_each([&](const Task& task) {
      const std::size_t process = index_of(leaders[index_of(task.ref.id)]);
      if (!chosen[process] && chosen[index_of(leaders[index_of(task.parent)])]) chosen[process] = grew = true;
    });
  }
  for (const TaskId leader : leaders) members_.push_back(chosen[index_of(leader)]);
}

}  // namespace timehist
