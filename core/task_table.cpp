#include "core/task_table.h"

namespace timehist {

std::vector<TaskId> process_leaders(const TaskTable& tasks) {
  tsl::robin_map<Tid, TaskId> latest;
  const auto leads = [](const Task& task) { return task.ref.process() == task.ref.tid; };
  tasks.for_each([&](const Task& task) {
    if (leads(task) && !known(task.born)) latest.try_emplace(task.ref.tid, task.ref.id);
  });
  // Ids rise with time. Only a fork starts a process: a tid that comes back without one took over by exec.
  std::vector<TaskId> leaders(tasks.size());
  tasks.for_each([&](const Task& task) {
    if (leads(task) && known(task.born)) latest[task.ref.tid] = task.ref.id;
    leaders[index_of(task.ref.id)] = latest.try_emplace(task.ref.process(), task.ref.id).first->second;
  });
  return leaders;
}

}  // namespace timehist
