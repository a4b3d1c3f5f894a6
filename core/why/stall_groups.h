// Counts stalls exactly, in groups that look alike without following them, and keeps the worst of each as examples.
#pragma once

#include <tsl/robin_map.h>

#include "core/why/cycles/slice_cycles.h"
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

class StallGroups {
 public:
  // Takes the stalls of every selected thread, and sets what `findings` says of their cycles.
  StallGroups(const Wakers& wakers, const Question& question, Findings& findings);

  std::vector<StallGroup>& groups() { return groups_; }

 private:
  void add_cycles(const Cycles& cycles, TaskId id, Findings& findings);
  void add_slices(const SliceCycles& slices, TaskId id, Findings& findings);
  void add_sleeps(TaskId id, const Rhythm& rhythm);
  bool add_wait_at(const Cycles& cycles, TaskId id);
  void add(const Cycle& stall, const CycleSketch& sketch, const Rhythm& rhythm);

  const History& history_;
  Question question_;
  std::optional<Signer> signer_;  // Of the thread at hand.
  std::vector<StallGroup> groups_;
  tsl::robin_map<Signature, std::size_t, Signature::Hash> indexes_;
  std::size_t examples_ = 0;
};

}  // namespace timehist
