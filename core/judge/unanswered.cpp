#include "core/judge/unanswered.h"

#include <algorithm>

#include "core/judge/flaws.h"

namespace timehist {

std::vector<Unanswered> find_unanswered(const Contents& contents, const Outcome& outcome) {
  if (outcome.health.total(&CpuHealth::switches) == 0) return {{"who ran, and when", "no sched_switch events"}};
  const auto has = [&contents](EventKind kind) { return contents.kinds.contains(kind); };
  const auto free_of = [flaws = flaws_of(outcome)](Flaw flaw) { return std::ranges::count(flaws, flaw) == 0; };
  bool has_processes = false;
  outcome.tasks.for_each([&](const Task& task) { has_processes |= task.ref.pid > 0; });

  std::vector<Unanswered> list;
  const auto unless = [&list](bool answered, const char* question, const char* reason) {
    if (!answered) list.push_back({question, reason});
  };
  const bool has_wakes = has(EventKind::Waking) || has(EventKind::Wakeup);
  unless(has_wakes, "how late a thread ran after a sleep", "no sched_waking or sched_wakeup events");
  unless(has(EventKind::Waking), "who woke a thread from another CPU", "no sched_waking events");
  unless(!has_wakes || contents.has_contexts, "whether a task or an interrupt woke a thread", "no flags column");
  unless(has(EventKind::WakeupNew), "how late a new thread first ran", "no sched_wakeup_new events");
  unless(has(EventKind::Migrate), "when a waiting thread was moved", "no sched_migrate_task events");
  unless(has_processes, "which process a thread belongs to", "no process ids that match the events' thread ids");
  unless(has(EventKind::IrqEntry), "how long interrupts held a CPU", "no irq events");
  unless(contents.has_stacks || outcome.coverage.facts[index_of(FactKind::SleepStack)],
         "where in its code a thread blocked", "no call chains; perf.data has them with -g");
  unless(free_of(Flaw::SomeTasks), "what other tasks did", "only some tasks were recorded");
  unless(free_of(Flaw::SomeCpus), "what ran on the other CPUs", "only some CPUs were recorded");
  unless(free_of(Flaw::LostEvents) && free_of(Flaw::LateEvents), "what happened in the gaps", "events were lost");
  unless(free_of(Flaw::MissingSwitches), "who ran where the chain of switches breaks", "switches are missing");
  return list;
}

}  // namespace timehist
