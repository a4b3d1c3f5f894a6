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
  // As in a Question, but not for threads that work steadily: so many cycles show what is usual beyond much doubt.
  bool only_proven = false;
  // A cycle that loses less is no stall. The second is for real-time threads, except the kernel's own.
  Nanos least = threshold::least_felt;
  Nanos least_in_real_time = least;
  std::function<std::string(const Diagnosis&, const NameTable&)> cause_in_words = {};
};

Identity identity_of(const History& history, TaskId id);

class Lookout {
 public:
  Lookout(const History& history, LookoutSettings settings) : history_(history), settings_(std::move(settings)) {}

  // What the selected threads have lost since the last look, in the cycles that began by `until`.
  std::vector<ThreadLosses> look(Nanos until);
  // Lets stalls that go on keep their beginnings, which only `other` has seen. Both must have just looked.
  void inherit(const TaskTable& tasks, const Lookout& other, const TaskTable& others_tasks);

 private:
  struct Thread {
    Cycles::Progress progress;
    std::shared_ptr<const Habits> habits = {};  // That the rhythm goes with.
    Rhythm rhythm = {};
    Cycle counted = {};  // Its last stall, as far as that had come.
    Cycle unseen = {};   // The part of a stall that came before this History.
    bool was_told = false;
    bool only_proven = false;

    bool is_stalling() const { return counted.open && was_told; }
  };
  struct Stall {
    Cycle whole;
    Cycle fresh;  // The part that is not yet counted.
    bool notable = false;
    bool only_proven = false;
    Signature signature;
    std::size_t owner = 0;  // Its thread's place in the result.
  };
  struct Explanation {
    Diagnosis cause;
    VerdictTimes times{};
    Nanos total = 0;
  };

  bool works_steadily(TaskId id) const;
  Thread& thread_of(TaskId id);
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
