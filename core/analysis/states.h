// Where each thread's time went. Unless CPUs or lengths are filtered, the parts add up to its life in the window.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/delta_stats.h"
#include "core/filter.h"
#include "core/sink.h"

namespace timehist {

enum class ThreadState { Running, Waiting, Preempted, Blocked, Sleeping, Unknown };
inline constexpr std::array<std::string_view, 6> thread_state_names{"running", "waiting",  "preempted",
                                                                    "blocked", "sleeping", "unknown"};

struct StateTimes {
  bool selected = false;
  int threads = 1;
  Nanos first = unknown;  // The stretch of its life that is counted so far.
  Nanos last = unknown;
  std::array<DeltaStats, thread_state_names.size()> in;
  TaskRef task;

  const DeltaStats& operator[](ThreadState state) const { return in[index_of(state)]; }
  Nanos life() const;
  void merge(const StateTimes& other);
};

// The threads of one process, whose sums are made on demand so that a million processes cost no second copy.
struct ProcessStates {
  TaskRef leader;
  Nanos running = 0;
  std::vector<const StateTimes*> threads;

  StateTimes sum() const;
};

class States : public Sink {
 public:
  explicit States(Filter& filter)
      : filter_(filter), partial_(!filter.criteria().cpus.empty() || filter.criteria().by_length()) {}

  Wanted wanted() const override { return {.slices = true, .waits = true}; }
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  void on(const Slice& slice);
  void on(const Wait& wait);

  // Most running time first.
  const std::vector<const StateTimes*>& threads() const { return order_; }
  std::vector<ProcessStates> processes(const TaskTable& tasks) const;

 private:
  void pass(StateTimes& thread, ThreadState state, Interval interval, bool counted);
  void count(StateTimes& thread, ThreadState state, Interval interval) const;

  Filter& filter_;
  bool partial_;  // Only some stretches are counted, so what lies between them is not unknown.
  StableVector<StateTimes> threads_;
  std::vector<const StateTimes*> order_;
};

}  // namespace timehist
