// Scheduling delays, grouped.
#pragma once

#include <vector>

#include "core/analysis/distribution.h"
#include "core/filter.h"
#include "core/sink.h"

namespace timehist {

enum class GroupBy { Thread, Process, Comm, Cpu, Priority };
enum class DelayKind { All, Wakeup, Preempt };

struct LatencyGroup {
  Distribution delays;  // Each is stamped with the switch-in that ends it.
  TaskRef task;         // The thread, the process's leader, or any thread of that name. Names are the final ones.
  int number = 0;       // The CPU or the priority.
  int threads = 1;      // In a process, or with that name.
};

class Latency : public Sink {
 public:
  Latency(GroupBy by, DelayKind kind, Filter& filter) : by_(by), kind_(kind), filter_(filter) {}

  Wanted wanted() const override { return {.waits = true}; }
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  void on(const Wait& wait);

  const std::vector<const LatencyGroup*>& groups() const { return found_; }  // In order of their ids.
  const Wait& worst() const { return worst_; }                               // Its task may not exist.

 private:
  void merge_threads(const TaskTable& tasks);

  GroupBy by_;
  DelayKind kind_;
  Filter& filter_;
  StableVector<LatencyGroup> groups_;
  std::vector<const LatencyGroup*> found_;
  Wait worst_;
};

}  // namespace timehist
