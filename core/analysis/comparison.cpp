#include "core/analysis/comparison.h"

#include <algorithm>
#include <cmath>

namespace timehist {

Trend Change::trend() const {
  if (!on_both_sides()) return after.runs() > 0 ? Trend::New : before.runs() > 0 ? Trend::Gone : Trend::Unmeasured;
  const bool repeated = before.runs() > 1 || after.runs() > 1;
  if (repeated && before.least() <= after.most() && after.least() <= before.most()) return Trend::Inconclusive;
  // Each side's percentiles may be off by 1%.
  if (std::abs(after.median() - before.median()) <= before.median() / 50) return Trend::Same;
  return after.median() > before.median() ? Trend::Worse : Trend::Better;
}

void Comparison::add(Spread Change::*side, const Latency& latency, const Summary& summary, const NameTable& names) {
  const auto note = [&](NameId name, std::size_t measure, std::int64_t value) {
    TaskChanges& task = tasks_[std::string(names[name])];
    task.name = names[name];
    if (known(value)) (task.measures[measure].*side).add(value);
    return &task.measures[measure];
  };
  for (const LatencyGroup* group : latency.groups()) {
    for (std::size_t i = 0; i < figures.size(); ++i) {
      const DeltaStats& stats = group->delays.stats;
      Change* change =
          note(group->task.name, i, figures[i].is_duration() ? at_least(figures[i], group->delays) : stats.count());
      change->has_few_samples |= figures[i].per_mille > 0 && !stats.supports(figures[i].per_mille);
    }
  }
  std::map<NameId, std::pair<Nanos, std::int64_t>> sums;
  for (const ThreadSummary* thread : summary.threads()) {
    auto& [run, switches] = sums.try_emplace(thread->task.name, unknown, 0).first->second;
    if (known(thread->known_time())) run = std::max<Nanos>(run, 0) + thread->time;
    switches += thread->switches;
  }
  for (const auto& [name, sum] : sums) {
    note(name, run_measure, sum.first);
    note(name, switches_measure, sum.second);
  }
}

std::vector<const TaskChanges*> Comparison::sorted_by(std::size_t measure) const {
  std::vector<const TaskChanges*> order;
  order.reserve(tasks_.size());
  for (const auto& task : tasks_) order.push_back(&task.second);
  const auto size = [measure](const TaskChanges* task) {
    const Change& change = task->measures[measure];
    return std::pair(change.on_both_sides(), std::abs(change.after.median() - change.before.median()));
  };
  std::stable_sort(order.begin(), order.end(),
                   [&size](const TaskChanges* a, const TaskChanges* b) { return size(a) > size(b); });
  return order;
}

}  // namespace timehist
