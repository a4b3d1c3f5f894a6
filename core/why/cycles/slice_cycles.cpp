#include "core/why/cycles/slice_cycles.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace timehist {

bool SliceCycles::matches(NameId name) const {
  if (index_of(name) >= verdicts_.size()) verdicts_.resize(index_of(name) + 1);
  std::optional<bool>& verdict = verdicts_[index_of(name)];
  if (!verdict) verdict = patterns_.matches_whole(std::string(history_.names[name]));
  return *verdict;
}

// Backwards, a slice comes before those inside it.
template <typename Function>
void SliceCycles::for_each_match(TaskId id, Function&& function) const {
  std::optional<ProgramSlice> outer;
  history_.slices.visit_back(index_of(id), end_of_time, [&](const ProgramSlice& slice) {
    if (outer && slice.depth > outer->depth && slice.begin >= outer->begin) return true;
    if (matches(slice.name)) function(outer.emplace(slice));
    return true;
  });
}

void SliceCycles::for_each(TaskId id, const Cycles::Take& take) const {
  for_each_match(id, [&](const ProgramSlice& slice) {
    Cycle cycle{.task = id, .interval = {slice.begin, slice.end}, .open = slice.open, .slice = slice.name};
    CycleSketch sketch;
    measure(history_, false, cycle, sketch);
    cycle.busy = cycle.running;
    if (cycle.selected) take(cycle, sketch);
  });
}

void SliceCycles::for_each_slow(TaskId id, Nanos budget, const Cycles::Take& take) const {
  if (!known(budget)) {
    Nanos longest = 0;
    for_each(id, [&](const Cycle& cycle, const CycleSketch&) { longest = std::max(longest, cycle.interval.length()); });
    const Nanos usual = rhythm(id).length;
    budget = known(usual) ? std::min(longest - 1, threshold::slow_slice_ratio * usual) : 0;
  }
  for_each(id, [&](const Cycle& cycle, const CycleSketch& sketch) {
    if (cycle.interval.length() > budget) take(cycle, sketch);
  });
}

Rhythm SliceCycles::rhythm(TaskId id) const {
  std::vector<Nanos> lengths;
  for_each_match(id, [&](const ProgramSlice& slice) { lengths.push_back(slice.end - slice.begin); });
  return {.length = percentile_of(lengths, 50)};
}

bool SliceCycles::any_matches() const {
  bool found = false;
  for (std::size_t id = 0; id < history_.slices.lane_count() && !found; ++id)
    history_.slices.visit(id, 0, [&](const ProgramSlice& slice) { return !(found = matches(slice.name)); });
  return found;
}

std::vector<std::string_view> SliceCycles::all_names() const {
  std::set<std::string_view> names;
  for (std::size_t id = 0; id < history_.slices.lane_count(); ++id)
    history_.slices.visit(id, 0,
                          [&](const ProgramSlice& slice) { return names.insert(history_.names[slice.name]), true; });
  return {names.begin(), names.end()};
}

std::string_view slice_during(const History& history, TaskId id, Interval interval) {
  std::map<std::pair<std::uint8_t, NameId>, Nanos> times;
  history.slices.visit(index_of(id), interval.begin, [&](const ProgramSlice& slice) {
    if (const Nanos time = interval.clipped_to({slice.begin, slice.end}).length(); time > 0)
      times[{slice.depth, slice.name}] += time;
    return slice.depth > 0 || slice.end < interval.end;
  });
  const auto innermost =
      std::find_if(times.rbegin(), times.rend(), [&](const auto& it) { return 2 * it.second > interval.length(); });
  return innermost == times.rend() ? std::string_view() : history.names[innermost->first.second];
}

}  // namespace timehist
