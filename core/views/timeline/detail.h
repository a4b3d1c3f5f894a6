// Chooses the slices that a web page holds one by one, when the trace has too many. The reader can jump to each stall
// and to each thread's worst delay. The thread's own slices are kept there, and all the others as far as they fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/views/timeline/survey.h"

namespace timehist {

struct ListedStall {
  TaskId thread = TaskId::None;
  Interval interval;
};

// From a thread's fork to its exit, as far as those were seen.
inline Interval life_of(const Task& task) { return {task.born, known(task.died) ? task.died : end_of_time}; }

class Detail {
 public:
  // What a jump shows on each side of its target, as a share of the target's length.
  static constexpr double margin = 0.6;

  // `stories` has each story's stalls. Both come worst first. It keeps about `budget` slices.
  Detail(const Survey& survey, const TaskTable& tasks, const std::vector<std::vector<ListedStall>>& stories,
         std::uint64_t budget);

  std::uint64_t expected_slices() const { return expected_slices_; }
  // Where every slice is kept. They are in order, and apart.
  const std::vector<Interval>& stretches() const { return stretches_; }

  // Whether it touches a stretch. This is quickest if the intervals come in the order of their ends.
  bool covers(Interval interval) {
    while (reached_ < stretches_.size() && stretches_[reached_].begin <= interval.end) ++reached_;
    while (reached_ > 0 && stretches_[reached_ - 1].begin > interval.end) --reached_;
    return reached_ > 0 && stretches_[reached_ - 1].end >= interval.begin;
  }

  // Whether to keep a slice that began at `begin`. `turn` is the slice with the wait before it. Ask once, in order.
  bool keeps(TaskId thread, Interval turn, Nanos begin) { return covers(turn) || is_target(thread, turn, begin); }

 private:
  struct Target {
    ListedStall stall;
    std::uint64_t allowance;  // The slices that it may still keep.
  };

  bool is_target(TaskId thread, Interval turn, Nanos begin);

  const Survey& survey_;
  std::uint64_t expected_slices_;
  std::vector<Interval> stretches_;
  std::size_t reached_ = 0;                 // The stretches that begin before the end of the last interval.
  Nanos least_worst_delay_ = 0;             // A thread's worst delay is kept if it is longer than this.
  std::vector<Target> targets_;             // By thread and time, with an empty one at each end.
  std::vector<std::uint32_t> next_target_;  // By TaskId.
};

}  // namespace timehist
