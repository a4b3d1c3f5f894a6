// --fail-if: turns a report into a verdict for CI. It passes only on evidence, so no samples or a gap is an error.
#pragma once

#include <functional>
#include <vector>

#include "cmd/session.h"
#include "core/analysis/limit.h"

namespace timehist {

// What a report is made from: tracepoints as they are, delays after a preemption, or any delays.
enum class Evidence { Events, Preemptions, Delays };

class Gate {
 public:
  // `is_duration` says what a figure's name stands for, and throws UsageError for a name or limit that does not apply.
  void add_to(Options& options, std::string help, std::function<bool(const Limit&)> is_duration);

  const std::vector<Limit>& limits() const { return limits_; }

  // Call these for each recording, and for each offender.
  void examine(Session& session, Evidence needed);
  void offend(const Limit& limit, std::string_view who, std::string_view what);
  // Call it for each recording whose own delays are judged.
  void look_for_starvation(Session& session);
  // There is no verdict, for a reason that --allow-gaps does not excuse.
  void disqualify(std::string reason) { disqualified_ = std::move(reason); }

  // Runs `print`, and then names the offenders. Returns the exit code, or throws Error if there is no evidence.
  int conclude(bool has_samples, const std::function<void()>& print) const;

 private:
  std::vector<Limit> limits_;
  bool allow_gaps_ = false;
  std::string flaw_;
  std::string disqualified_;
  std::vector<std::string> doubts_;
  std::string doubted_;  // A recording in which one of those would break a limit.
  std::vector<std::string> offences_;
};

}  // namespace timehist
