// Compares tasks, matched by name, between two sets of recordings.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/analysis/latency.h"
#include "core/analysis/summary.h"

namespace timehist {

// The figures of the delays, and then run time and switches.
inline constexpr std::size_t run_measure = std::tuple_size_v<decltype(figures)>;
inline constexpr std::size_t switches_measure = run_measure + 1;
inline constexpr std::size_t measure_count = switches_measure + 1;

// One measure of one task, over the recordings of one side.
class Spread {
 public:
  void add(std::int64_t value) { values_.insert(std::upper_bound(values_.begin(), values_.end(), value), value); }

  std::size_t runs() const { return values_.size(); }
  // These are unknown with no runs.
  std::int64_t least() const { return values_.empty() ? unknown : values_.front(); }
  std::int64_t most() const { return values_.empty() ? unknown : values_.back(); }
  double median() const {
    return values_.empty() ? unknown : static_cast<double>(values_[(runs() - 1) / 2] + values_[runs() / 2]) / 2;
  }

 private:
  std::vector<std::int64_t> values_;
};

enum class Trend { Worse, Better, Same, Inconclusive, New, Gone, Unmeasured };

struct Change {
  Spread before;
  Spread after;
  bool has_few_samples = false;  // In some run, too few for this percentile.

  bool on_both_sides() const { return before.runs() > 0 && after.runs() > 0; }
  Trend trend() const;
};

struct TaskChanges {
  std::string name;
  std::array<Change, measure_count> measures;
};

class Comparison {
 public:
  // `latency` is grouped by name.
  void add(Spread Change::*side, const Latency& latency, const Summary& summary, const NameTable& names);

  // The biggest change in that measure first, and then the tasks that only one side has.
  std::vector<const TaskChanges*> sorted_by(std::size_t measure) const;

 private:
  std::map<std::string, TaskChanges, std::less<>> tasks_;
};

}  // namespace timehist
