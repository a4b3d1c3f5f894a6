// The options and the final report that `latency` and `span` share.
#pragma once

#include <algorithm>

#include "cmd/run/gate.h"
#include "io/write/reports/distribution_printer.h"

namespace timehist {

class DistributionReport {
 public:
  // --sort, --top, --histogram, --fail-if and --allow-gaps.
  // For `latency`, --sort is also perf's -s, with its keys.
  void add_to(Options& options, bool for_latency = false);
  bool sorts_by_run_time() const { return std::ranges::find(layout_.sort, by_run_time) != layout_.sort.end(); }

  void disqualify(std::string reason) { gate_.disqualify(std::move(reason)); }

  // Prints the groups, then `epilogue` in text, then the session's caveats. Returns the exit code.
  int deliver(const Distributions& groups, Evidence evidence, const Latency* latency, Session& session,
              const OutputOptions& output, const std::function<void(Output&)>& epilogue = {});

 private:
  DistributionLayout layout_;
  Gate gate_;
};

// Throws UsageError, listing the figures and `others`, if there is none of that name.
const Figure& figure_named(std::string_view name, std::string_view others = {});

}  // namespace timehist
