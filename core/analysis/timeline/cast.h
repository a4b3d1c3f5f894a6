// The tasks that a Strip's CPU lanes show, from which a picture gives out its few letters or colours.
#pragma once

#include <algorithm>

#include "core/analysis/timeline/strip.h"

namespace timehist {

// Most time first.
inline std::vector<TaskRef> cast_of(const Strip& strip) {
  std::vector<std::pair<TaskRef, Nanos>> totals;
  tsl::robin_map<TaskId, std::size_t> places;
  for (const CpuLane& lane : strip.cpus()) {
    for (const CpuCell& cell : lane.cells) {
      if (!cell.task.exists()) continue;
      const auto [place, added] = places.try_emplace(cell.task.id, totals.size());
      if (added) totals.emplace_back();
      totals[place->second] = {cell.task, totals[place->second].second + cell.task_time};
    }
  }
  std::stable_sort(totals.begin(), totals.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<TaskRef> cast;
  cast.reserve(totals.size());
  for (const auto& total : totals) cast.push_back(total.first);
  return cast;
}

}  // namespace timehist
