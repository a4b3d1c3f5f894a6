// The table of `latency` and `span`: a row of figures for each group, and histograms.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/model/table.h"
#include "core/stats/distribution.h"
#include "io/write/output.h"

namespace timehist {

struct Distributions {
  Table keys;  // The report's name, and the columns that say what each group is. Its rows are the groups, in any order.
  std::function<const Distribution&(std::size_t group)> of;
  std::function<std::string(std::size_t group)> label;  // For headings and messages.
  std::string noun;                                     // One of the things measured: "delay".
  std::string unfinished;                               // What one still is if the trace ends first: "waiting".
  std::size_t unlisted = 0;  // Groups after the rows, of which nothing was seen. Only a gate looks at them.
  std::function<Nanos(std::size_t group)> run_time = {};  // If it is to be shown.
};

// In place of a figure to sort by.
inline constexpr const Figure* by_run_time = nullptr;

struct DistributionLayout {
  std::vector<const Figure*> sort{find_figure("max")};  // Each breaks the ties of the one before.
  std::size_t top = 0;                                  // 0 means all.
  bool histogram = false;
};

inline constexpr char few_samples_mark = '*';
std::string few_samples_footnote(std::string_view noun, const Output& out);

void print_distributions(const Distributions& groups, const DistributionLayout& layout, Format format, Output& out);

}  // namespace timehist
