// Counts the stalls of a History that grows, with `why`'s cycles, causes and diagnosis. Each lost instant is counted
// once, at the first look that sees it, so a stall that goes on is counted as it goes.
#pragma once

#include <tsl/robin_map.h>

#include <functional>

#include "core/live/losses.h"
#include "core/why/explain/diagnosis.h"
#include "core/why/stall_kinds.h"

namespace timehist {

struct LookoutSettings {
  bool only_proven = false;             // As in a Question.
  Nanos least = threshold::least_felt;  // A cycle that loses less is no stall.
  std::function<std::string(const Diagnosis&, const NameTable&)> cause_in_words = {};
};

Identity identity_of(const History& history, TaskId id);

class Lookout {
 public:
  Lookout(const History& history, LookoutSettings settings) : history_(history), settings_(std::move(settings)) {}

  // What the selected threads have lost since the last look, in the cycles that began by `until`.
  std::vector<ThreadLosses> look(Nanos until);

 private:
  struct Thread {
    Cycles::Progress progress;
    std::shared_ptr<const Habits> habits = {};  // That the rhythm goes with.
    Rhythm rhythm = {};
    Cycle counted = {};  // Its last stall, as far as that had come.
    bool was_told = false;
  };
  struct Stall {
    Cycle whole;
    Cycle fresh;  // The part that is not yet counted.
    bool notable = false;
    Signature signature;
    std::size_t owner = 0;  // Its thread's place in the result.
  };
  struct Explanation {
    Diagnosis cause;
    VerdictTimes times{};
    Nanos total = 0;
  };

  void take_cycles(TaskId id, Nanos until, std::vector<ThreadLosses>& all, std::vector<Stall>& stalls);
  void explain_all(std::vector<Stall>& stalls, std::vector<ThreadLosses>& all);
  void count(const Stall& stall, const Explanation& explanation, Losses& losses);

  const History& history_;
  LookoutSettings settings_;
  Wakers wakers_{history_};
  tsl::robin_map<TaskId, Thread> threads_;
  Nanos looked_until_ = 0;
};

}  // namespace timehist
