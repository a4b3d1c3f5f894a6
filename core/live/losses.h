// What threads lost in an interval of a live stream. These are plain values, which outlast the stream's tables.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/stats/delta_stats.h"
#include "core/why/terms/claim.h"

namespace timehist {

using VerdictTimes = std::array<Nanos, verdict_count>;

// Stalls with one verdict and root. All but the weight is of the worst of them.
struct StallCause {
  Verdict verdict = Verdict::Unknown;
  Verdict root = Verdict::Unknown;
  bool proven = false;
  bool notable = false;
  double weight = 0;
  Nanos lost = 0;
  Tid culprit_tid = no_tid;
  std::string culprit = {};
  std::string subject = {};
  std::string function = {};
  std::string cause = {};  // In words, if it is notable.
};

struct WorstStall {
  Nanos lost = 0;
  Interval interval{0, 0};
  bool open = false;  // It is still going on.
};

struct Losses {
  Losses();

  // Of other threads, or of a later time.
  void merge(const Losses& other);
  void add(const StallCause& found);
  // As `why` orders stories. Null if there was no stall.
  const StallCause* leading() const;
  Nanos total() const;

  DeltaStats delays;
  DeltaStats stalls;  // The lost time of those that ended.
  VerdictTimes lost{};
  WorstStall worst;
  std::vector<StallCause> causes;
};

struct Identity {
  Tid tid = no_tid;
  Tid pid = no_tid;
  std::string comm = {};
  std::string process = {};
  std::string cgroup = {};  // Empty if it is not known.
};

struct ThreadLosses {
  Identity who;
  Losses losses;
};

struct IntervalLosses {
  Interval interval{0, 0};
  std::size_t gaps = 0;  // How often events were lost.
  std::vector<ThreadLosses> threads;

  void extend_by(IntervalLosses later);
};

}  // namespace timehist
