// Sums what chosen CPUs and threads did in each column of a time window. Every picture that is to scale comes from
// this. It costs next to nothing before and after its window, so many strips can share a pass.
#pragma once

#include <tsl/robin_map.h>

#include <bitset>
#include <vector>

#include "core/model/sink.h"
#include "core/views/timeline/time_grid.h"

namespace timehist {

struct StripPlan {
  Interval window;
  std::size_t columns = 0;
  std::vector<CpuId> cpus;
  std::vector<TaskRef> threads;
  std::vector<Nanos> listed_delays;  // If the threads have any.
};

// Any time in a column that is neither `busy` nor `idle` is unknown.
struct CpuCell {
  TaskRef task;  // The one that ran longest; it does not exist if none ran.
  Nanos task_time = 0;
  Nanos busy = 0;
  Nanos idle = 0;
  Nanos interrupts = 0;  // Taken out of the tasks' and the idle time, which include it.
  bool lost = false;     // Events were lost here.

  bool lacks_data(Interval column) const { return lost || 2 * (busy + idle) < column.length(); }
};

struct ThreadCell {
  Nanos running = 0;
  Nanos waiting = 0;
  Nanos blocked = 0;
  Nanos asleep = 0;
  Nanos worst_delay = 0;  // The whole length of the longest delay that touches the column.

  Nanos known_time() const { return running + waiting + blocked + asleep; }
};

// A delay of at least this length is drawn even if it fills little of its column. `worst` is the thread's worst delay.
constexpr Nanos notable_delay(Nanos worst) {
  return std::max<Nanos>(1, std::min(worst, std::max(millisecond, worst / 4)));
}

struct CpuLane {
  CpuId cpu = 0;
  std::vector<CpuCell> cells;
};

struct ThreadLane {
  TaskRef task;
  std::vector<ThreadCell> cells;
  Nanos listed_delay = unknown;  // The worst that the filters take. The lane draws the others too.
  Nanos worst_delay = unknown;
  Interval seen{end_of_time, 0};  // From its first record to its last. Time in here that no state covers is a gap.

  bool shows_delay_in(const ThreadCell& cell) const { return cell.worst_delay >= notable_delay(worst_delay); }
  bool lacks_data(const ThreadCell& cell, Interval column) const {
    return 2 * cell.known_time() < column.clipped_to(seen).length();
  }
};

bool ends_before(const RecordBatch& batch, Nanos time);

class Strip : public Sink {
 public:
  explicit Strip(const StripPlan& plan) : Strip(plan, TimeGrid(plan.window, plan.columns)) {}
  Strip(const StripPlan& plan, TimeGrid grid);
  Strip(Strip&&) = default;  // A copy would point into the lanes of the original.

  Wanted wanted() const override { return {.slices = true, .waits = !threads_.empty(), .interrupts = true}; }
  void consume(const RecordBatch& batch) override;
  void on(const Slice& slice);
  void on(const Wait& wait);
  void on(const Gap& gap);
  void on(const Interrupt& interrupt);

  // For whoever fills one lane at a time, in time order. The first two are the halves of on(slice).
  void add_to_cpu(const Slice& slice);
  void add_to_thread(const Slice& slice);
  void add_to_cpu(CpuId cpu, std::size_t column, const CpuCell& sum);
  void add_to_thread(const TaskRef& task, std::size_t column, const ThreadCell& sum);
  void set_seen(const TaskRef& task, Interval seen);

  bool may_have_lane(TaskId task) const { return may_have_lane_[index_of(task) % may_have_lane_.size()]; }
  const TimeGrid& grid() const { return grid_; }
  const std::vector<CpuLane>& cpus() const { return cpus_; }
  const std::vector<ThreadLane>& threads() const { return threads_; }

 private:
  // Who has run in the column that a CPU's slices have reached.
  struct OpenColumn {
    std::size_t column = 0;
    tsl::robin_map<TaskId, Nanos> times;
  };

  CpuLane* lane_of(CpuId cpu) { return cpu < cpu_lanes_.size() ? cpu_lanes_[cpu] : nullptr; }
  ThreadLane* lane_of(const TaskRef& task);
  void add_run(CpuLane& lane, const Slice& slice);
  void add_task_time(CpuLane& lane, std::size_t column, const TaskRef& task, Nanos time);
  void reach(ThreadLane& lane, Interval interval);

  TimeGrid grid_;
  std::vector<CpuLane> cpus_;
  std::vector<ThreadLane> threads_;
  std::vector<CpuLane*> cpu_lanes_;  // By CpuId.
  tsl::robin_map<TaskId, ThreadLane*> thread_lanes_;
  std::bitset<1024> may_have_lane_;  // By the low bits of a TaskId. It spares most records the look-up.
  std::vector<OpenColumn> open_columns_;
  std::size_t unfinished_lanes_;  // Those whose records have not passed the end of the window.
};

}  // namespace timehist
