#include "core/select/process_members.h"

#include <utility>

namespace timehist {

void ProcessMembers::on(const Slice& slice) {
  note(slice.task);
  note(slice.next);
}

void ProcessMembers::on(const Renaming& renaming) {
  note(renaming.task);
  note({.id = renaming.task.id, .name = renaming.name});
}

void ProcessMembers::note(const TaskRef& task) {
  Naming& naming = namings_.ensure(index_of(task.id));
  if (task.name == naming.last) return;
  naming.renamed = naming.last != NameId::None;
  (naming.renamed ? naming.matched_later : naming.matched_first) |= criteria_.process_names.matches(names_[task.name]);
  naming.last = task.name;
}

// A child that only inherited the name, until its exec or rename, does not match: `-p bash` is not what bash starts.
bool ProcessMembers::is_named(const Task& leader) const {
  const Naming& naming = namings_[index_of(leader.ref.id)];
  const Naming& parent = namings_[index_of(leader.parent)];
  const bool only_inherited = naming.renamed && known(leader.born) && (parent.matched_first || parent.matched_later);
  return naming.matched_later || (naming.matched_first && !only_inherited);
}

std::vector<bool> ProcessMembers::members_of(const TaskTable& tasks) {
  namings_.ensure(tasks.size());
  tasks.for_each([&](const Task& task) { note(task.ref); });

  const std::vector<TaskId> leaders = process_leaders(tasks);
  std::vector<bool> chosen(tasks.size());
  tasks.for_each([&](const Task& task) {
    const Tid pid = task.ref.process();
    if (criteria_.pids.contains(pid) || (pid == task.ref.tid && is_named(task)) ||
        namings_[index_of(task.ref.id)].admitted)
      chosen[index_of(leaders[index_of(task.ref.id)])] = true;
  });

  // Processes older than the recording are listed in any order, so a parent may follow its child.
  for (bool grew = criteria_.children; std::exchange(grew, false);) {
    tasks.for_each([&](const Task& task) {
      const std::size_t process = index_of(leaders[index_of(task.ref.id)]);
      if (!chosen[process] && chosen[index_of(leaders[index_of(task.parent)])]) chosen[process] = grew = true;
    });
  }
  std::vector<bool> members(tasks.size());
  for (std::size_t i = 0; i < members.size(); ++i) members[i] = chosen[index_of(leaders[i])];
  return members;
}

}  // namespace timehist
