// Chooses which records are shown and counted. Different criteria combine with AND, the items of one list with OR.
#pragma once

#include <optional>
#include <vector>

#include "core/base/name_table.h"
#include "core/model/record.h"
#include "core/select/cgroups.h"
#include "core/select/int_list.h"
#include "core/select/name_list.h"

namespace timehist {

struct Criteria {
  IntList pids;
  NameList process_names;
  bool children = false;
  IntList tids;
  NameList comms;
  NameList cgroups;
  IntList prios;
  IntList cpus;
  TimeRange time;
  Nanos min_delay = unknown;
  Nanos min_wait = unknown;
  Nanos min_run = unknown;

  bool by_process() const { return !pids.empty() || !process_names.empty(); }
  bool by_task() const { return by_process() || !tids.empty() || !comms.empty() || !cgroups.empty() || !prios.empty(); }
  bool by_length() const { return known(min_delay) || known(min_wait) || known(min_run); }
  bool any() const { return by_task() || by_length() || !cpus.empty() || time.start || time.stop; }
};

// Not thread-safe: it remembers which names match.
class Filter {
 public:
  Filter(Criteria criteria, const NameTable& names);

  // Replaces the look at each record's pid with a list by TaskId, made by an earlier pass.
  void select_processes(std::vector<bool> members) { members_ = std::move(members); }
  // These take what an earlier look at the trace found. `cgroups` must outlast the filter's use.
  void use_cgroups(const Cgroups& cgroups) { cgroups_ = &cgroups; }
  void use_times(const TimeRange& on_trace_clock) { criteria_.time = on_trace_clock; }
  // Fixes the time window. Call it before the first record.
  void start(Nanos trace_start) {
    trace_start_ = trace_start;
    window_ = criteria_.time.resolve(trace_start);
  }

  const Criteria& criteria() const { return criteria_; }
  const Cgroups* cgroups() const { return cgroups_; }  // Null unless it selects by them.
  Nanos trace_start() const { return trace_start_; }
  Interval window() const { return window_; }
  bool matched() const { return matched_; }  // Whether any shows() has said yes.

  // By the cgroup that it had at `time`. Without one, any that it had in the time window counts.
  bool selects(const TaskRef& task, Prio prio, Nanos time = unknown) {
    return !by_task_ || selects_task(task, prio, time);
  }
  bool selects(CpuId cpu) const { return criteria_.cpus.allows(cpu); }

  template <typename AnyRecord>
  bool shows(const AnyRecord& record) {
    if (!any_) return true;
    const bool shown = passes(record);
    matched_ |= shown;
    return shown;
  }

  // For a task that has no record, as it slept through the whole trace.
  bool shows(const TaskRef& task, Prio prio) {
    const bool shown = selects(task, prio);
    matched_ |= shown && by_task_;
    return shown;
  }

  // Whether the wait ends in a known delay that overlaps the time window.
  bool has_delay(const Wait& wait) const { return known(wait.ready) && window_.overlaps({wait.ready, wait.end}); }
  bool shows_delay(const Wait& wait) { return has_delay(wait) && shows(wait); }

  // Whether the filters might have selected the missing figure. Its length is unknown, so --min-delay and the like are
  // ignored.
  bool concerns(const Doubt& doubt) {
    return window_.overlaps(doubt.stretch) && selects(doubt.cpu) && selects(doubt.task, doubt.prio, doubt.stretch.end);
  }

  // Whether the record passes all criteria but those that choose tasks.
  bool in_place(const Slice& slice) const;
  bool in_place(const Wait& wait) const;

  // For an idle slice that is charged to the task which ran before it.
  bool shows(const Slice& idle, const Slice& before);

 private:
  bool selects_task(const TaskRef& task, Prio prio, Nanos time);
  bool comm_matches(NameId name);
  bool is_in_cgroups(TaskId task, Nanos time);
  bool long_enough(Nanos wait, Nanos delay, Nanos run) const;

  bool passes(const Slice& slice);
  bool passes(const Wait& wait);
  bool passes(const Wakeup& wakeup);
  bool passes(const Migration& migration);
  bool passes(const Mark& mark);

  Criteria criteria_;
  const NameTable& names_;
  bool any_;
  bool by_task_;
  bool matched_;
  Nanos trace_start_ = 0;
  Interval window_;
  std::optional<std::vector<bool>> members_;
  std::vector<std::optional<bool>> comm_verdicts_;
  const Cgroups* cgroups_ = nullptr;
  std::vector<std::optional<bool>> cgroup_verdicts_;
};

}  // namespace timehist
