#include "io/read/unanswered.h"

#include "io/read/tracepoint/tracepoint_role.h"

namespace timehist {

std::vector<Unanswered> find_unanswered(const TraceInfo& info, const Outcome& outcome) {
  // An event that was enabled and never happened answers its question too.
  const auto has = [&info](EventKind kind) {
    for (std::size_t i = 0; i < info.types.size(); ++i) {
      const auto role = role_of(info.types[i].name);
      if (role && role->kind == kind) return true;
    }
    return false;
  };
  const Health& health = outcome.health;
  if (health.total(&CpuHealth::switches) == 0) return {{"who ran, and when", "no sched_switch events"}};
  bool has_processes = false;
  outcome.tasks.for_each([&](const Task& task) { has_processes |= task.ref.pid > 0; });

  std::vector<Unanswered> list;
  const auto unless = [&list](bool answered, const char* question, const char* reason) {
    if (!answered) list.push_back({question, reason});
  };
  const bool has_wakes = has(EventKind::Waking) || has(EventKind::Wakeup);
  unless(has_wakes, "how late a thread ran after a sleep", "no sched_waking or sched_wakeup events");
  unless(has(EventKind::Waking), "who woke a thread from another CPU", "no sched_waking events");
  unless(!has_wakes || info.has_contexts, "whether a task or an interrupt woke a thread", "no flags column");
  unless(has(EventKind::WakeupNew), "how late a new thread first ran", "no sched_wakeup_new events");
  unless(has(EventKind::Migrate), "when a waiting thread was moved", "no sched_migrate_task events");
  unless(has_processes, "which process a thread belongs to", "no process ids that match the events' thread ids");
  unless(has(EventKind::IrqEntry), "how long interrupts held a CPU", "no irq events");
  unless(info.has_stacks, "where in its code a thread blocked", "no call chains; perf.data has them with -g");
  unless(!outcome.coverage.per_task, "what other tasks did", "only some tasks were recorded");
  unless(!outcome.coverage.some_cpus, "what ran on the other CPUs", "only some CPUs were recorded");
  unless(health.total(&CpuHealth::gaps) == 0, "what happened in the gaps", "events were lost");
  unless(outcome.coverage.per_task || health.total(&CpuHealth::broken_chains) == 0,
         "who ran where the chain of switches breaks", "switches are missing");
  return list;
}

}  // namespace timehist
