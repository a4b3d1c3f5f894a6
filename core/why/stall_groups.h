// Counts stalls exactly, in groups that look alike without following them, and keeps the worst of each as examples.
#pragma once

#include "core/why/findings.h"
#include "core/why/stall_kinds.h"

namespace timehist {

struct StallGroup {
  bool notable = false;
  std::int64_t count = 0;
  Nanos total = 0;
  double weight = 0;
  std::vector<std::pair<TaskId, std::int64_t>> threads;  // Each with its count.
  std::vector<Cycle> examples;                           // A heap, with the least first.
};

// Takes the stalls of every selected thread, and sets what `findings` says of their cycles.
std::vector<StallGroup> group_stalls(const Wakers& wakers, const Question& question, Findings& findings);

}  // namespace timehist
