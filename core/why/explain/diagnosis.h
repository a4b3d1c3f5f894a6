// The cause of one stall or of many, as a plain value.
#pragma once

#include <string>

#include "core/why/explain/tally.h"
#include "core/why/history/history.h"

namespace timehist {

// Tasks whose names differ at most in their numbers.
struct Rivals {
  TaskRef first;  // The one that had the CPU longest.
  Prio prio = no_prio;
  std::size_t count = 0;
  Nanos time = 0;
  std::string_view group = {};  // Their cgroup, if it is known and is not the delayed thread's.
};

struct HotSpot {
  std::string name;
  const Place* place = nullptr;  // The commonest with that name.
  std::int64_t samples = 0;
};

struct Diagnosis {
  Verdict verdict = Verdict::Unknown;
  Verdict root = Verdict::Unknown;
  bool proven = false;
  // From the stalled thread's own part to the one at the root, each without its parts. Never empty.
  std::vector<Part> path;
  std::vector<TaskRef> chain;
  TaskRef culprit;
  std::string culprit_process;  // These two are empty unless they differ from the stalled thread's.
  std::string culprit_group;
  std::size_t holders = 0;              // Of a lock, if none had it for half the time.
  TaskRef other;                        // That of the root's claim.
  const Place* others_place = nullptr;  // Where that thread hangs, in a deadlock.
  std::string subject;
  std::string function;

  Nanos total = 0;
  Nanos time = 0;              // The part of the total that has this verdict and root.
  std::int64_t stretches = 0;  // In that time.
  std::vector<Rivals> rivals;  // Most time first.
  std::vector<CpuId> idle_cpus;
  // Where the root, or its rival, ran.
  std::vector<HotSpot> hot_spots;  // The hottest first.
  HotSpot hot_call;
  std::int64_t samples = 0;

  const Part& own() const { return path.front(); }
  const Part& leaf() const { return path.back(); }
  // The part of the chain's last task. It is the leaf, or the delay that the leaf is a share of.
  const Part& last_link() const {
    return path.size() > 1 && path[path.size() - 2].kind == PartKind::Queued ? path[path.size() - 2] : leaf();
  }
  // That the thread was held up is no guess, whatever is known of the reason.
  bool is_certain_loss() const { return proven || own().kind == PartKind::Queued; }
  bool has_chain() const { return chain.size() > 1; }
};

// Whether the verdict is about a wait for a CPU that another task had.
constexpr bool has_rival(Verdict verdict) {
  return verdict == Verdict::HigherPriority || verdict == Verdict::Weight || verdict == Verdict::Contention ||
         verdict == Verdict::Affinity || verdict == Verdict::NoPreemption;
}

// The tally must hold some time. `at` is when, for what changes over time.
Diagnosis diagnose(const History& history, const Tally& tally, Nanos at);

}  // namespace timehist
