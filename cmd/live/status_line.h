// How far a recording has come, on stderr because stdout is the command's.
#pragma once

#include <string>

#include "core/base/time.h"
#include "io/record/kernel/perf_events.h"

namespace timehist {

struct Progress {
  Nanos elapsed = 0;
  PerfEvents::Counts counts;
  std::uint64_t bytes = 0;

  std::string text() const;  // 1.20 s, 3120 events, none lost, 41.5 KiB
};

// Draws only on a terminal, and never waits for it.
class StatusLine {
 public:
  StatusLine(std::string verb, bool wanted);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  void update(const Progress& progress);

 private:
  std::string verb_;
  bool enabled_;
  bool drawn_ = false;
  Nanos next_draw_ = 0;
};

}  // namespace timehist
