// Scheduling delays, grouped.
#pragma once

#include <tsl/robin_map.h>

#include <span>
#include <vector>

#include "core/model/sink.h"
#include "core/select/filter.h"
#include "core/stats/distribution.h"

namespace timehist {

enum class GroupBy { Thread, Process, Comm, Cpu, Priority, Cgroup };
// The last three are not scheduling delays, and come from measure_cycles().
enum class DelayKind { All, Wakeup, Preempt, Timer, Cycle, Stall };

constexpr bool comes_from_cycles(DelayKind kind) { return kind >= DelayKind::Timer; }

struct LatencyGroup {
  Distribution delays;  // Each is stamped with the switch-in that ends it.
  TaskRef task;         // The thread, the process's leader, or any thread of that name. Names are the final ones.
  int number = 0;       // The CPU or the priority. A cgroup has its path as the name of `task`.
  int threads = 1;      // In a process, or with that name.
  Nanos run = unknown;  // Only with Latency::RunTimes.

  bool has_figures() const { return !delays.empty() || known(run); }
};

class Latency : public Sink {
 public:
  // Put this in the pass too, and each group has its run time, also if it had no delay.
  class RunTimes : public Sink {
   public:
    explicit RunTimes(Latency& latency) : latency_(latency) {}

    Wanted wanted() const override { return {.slices = true}; }
    void consume(const RecordBatch& batch) override { batch.visit(*this); }
    void on(const Slice& slice);

   private:
    Latency& latency_;
  };

  // `cgroups` is needed only to group by them.
  Latency(GroupBy by, DelayKind kind, Filter& filter, const Cgroups* cgroups = nullptr)
      : by_(by), kind_(kind), filter_(filter), cgroups_(cgroups) {}

  Wanted wanted() const override { return {.waits = true}; }
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  void on(const Wait& wait);
  // Counts the time from `ready` to `end`, whatever the filters say.
  void add(const Wait& wait);
  // The same for a time that the trace does not show, and that is no longer than the doubt's stretch.
  void add(const Doubt& doubt);

  // In order of their ids. The second has, after those, the groups none of whose delays were seen.
  std::span<const LatencyGroup* const> groups() const { return std::span(found_).first(seen_groups_); }
  std::span<const LatencyGroup* const> all_groups() const { return found_; }
  std::uint64_t seen_count() const { return seen_count_; }
  std::uint64_t unseen_count() const { return unseen_count_; }
  const Wait& worst() const { return worst_; }  // Its task may not exist.

 private:
  void on(const Doubt& doubt);
  LatencyGroup& group_of(const TaskRef& task, CpuId cpu, Prio prio, Nanos time);
  std::size_t index_of_cgroup(TaskId task, Nanos time);
  void merge_threads(const TaskTable& tasks);

  GroupBy by_;
  DelayKind kind_;
  Filter& filter_;
  const Cgroups* cgroups_;
  tsl::robin_map<NameId, std::size_t> cgroup_indexes_;
  StableVector<LatencyGroup> groups_;
  std::vector<const LatencyGroup*> found_;
  std::size_t seen_groups_ = 0;
  std::uint64_t seen_count_ = 0;
  std::uint64_t unseen_count_ = 0;
  Wait worst_;
};

}  // namespace timehist
