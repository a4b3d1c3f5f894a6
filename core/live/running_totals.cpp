#include "core/live/running_totals.h"

#include <algorithm>
#include <cmath>

namespace timehist {
namespace {

constexpr Nanos half_life = 300 * second;

double seconds_in(Nanos time) { return static_cast<double>(time) / second; }

std::int64_t count_up_to(const DeltaStats& stats, Nanos bound) {
  if (stats.max() <= bound) return stats.count();
  if (stats.min() > bound) return 0;
  std::int64_t within = 1;
  for (std::int64_t beyond = stats.count(); beyond - within > 1;) {
    const std::int64_t rank = (within + beyond) / 2;
    (stats.histogram()->at_rank(rank) <= bound ? within : beyond) = rank;
  }
  return within;
}

void add_counts(const DeltaStats& stats, RunningTotals::Counts& counts) {
  if (stats.count() == 0) return;
  for (std::size_t i = 0; i < counts.up_to.size(); ++i) counts.up_to[i] += count_up_to(stats, RunningTotals::bounds[i]);
  counts.count += stats.count();
  counts.seconds += seconds_in(stats.total());
}

}  // namespace

void RunningTotals::add(const IntervalLosses& tick) {
  gaps_ += tick.gaps;
  const double fading = std::exp2(-seconds_in(tick.interval.length()) / seconds_in(half_life));
  for (auto& [name, totals] : groups_) totals.recent *= fading;
  std::map<std::string_view, Losses> by_name;
  for (const auto& [who, losses] : tick.threads) by_name[name_of_group(who, grouping_)].merge(losses);
  for (const auto& [name, losses] : by_name) {
    const double lost = seconds_in(losses.total());
    Totals& totals = place_for(std::string(name), lost);
    add_counts(losses.delays, totals.delays);
    add_counts(losses.stalls, totals.stalls);
    for (std::size_t i = 0; i < verdict_count; ++i) totals.lost_seconds[i] += seconds_in(losses.lost[i]);
    totals.recent += lost;
  }
}

// A group that stalls takes the place of one that has lately lost far less. That one's series end.
RunningTotals::Totals& RunningTotals::place_for(const std::string& name, double lost) {
  if (name.empty()) return others_;
  if (groups_.size() < most_groups_ || groups_.contains(name)) return groups_[name];
  const auto least = std::ranges::min_element(groups_, {}, [](const auto& it) { return it.second.recent; });
  if (lost <= 2 * least->second.recent) return others_;
  groups_.erase(least);
  return groups_[name];
}

}  // namespace timehist
