// What each group has lost since the start, for a monitoring system. A group is a name here and not an id, so that it
// outlasts a restart, and there are only so many.
#pragma once

#include <map>
#include <string>

#include "core/live/board.h"

namespace timehist {

class RunningTotals {
 public:
  static constexpr std::size_t default_most_groups = 100;
  // Counts in a histogram are of the values up to each of these, and then of all.
  static constexpr std::array<Nanos, 12> bounds{
      10 * microsecond, 100 * microsecond, millisecond,       2500 * microsecond, 5 * millisecond, 10 * millisecond,
      25 * millisecond, 50 * millisecond,  100 * millisecond, 250 * millisecond,  second,          10 * second};

  struct Counts {
    std::array<std::int64_t, bounds.size()> up_to{};
    std::int64_t count = 0;
    double seconds = 0;
  };
  struct Totals {
    Counts delays;
    Counts stalls;
    std::array<double, verdict_count> lost_seconds{};
    double recent = 0;  // The same for all verdicts, fading as time passes.
  };

  RunningTotals(Grouping grouping, std::size_t most_groups) : grouping_(grouping), most_groups_(most_groups) {}

  void add(const IntervalLosses& tick);

  Grouping grouping() const { return grouping_; }
  const std::map<std::string, Totals>& groups() const { return groups_; }
  const Totals& others() const { return others_; }  // Those that had no place, and those with no name.
  std::uint64_t gaps() const { return gaps_; }

 private:
  Totals& place_for(const std::string& name, double lost);

  Grouping grouping_;
  std::size_t most_groups_;
  std::map<std::string, Totals> groups_;
  Totals others_;
  std::uint64_t gaps_ = 0;
};

}  // namespace timehist
