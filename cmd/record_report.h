// What `record` says: a status line while it runs, and afterwards what it found and what to type next.
// All but the story of a caught delay goes to stderr, because stdout is the command's.
#pragma once

#include "cmd/record_watch.h"
#include "io/record/task_census.h"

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

// A misspelt name would otherwise show only after hours of waiting.
void warn_of_absent_tasks(const Criteria& criteria, const TaskCensus& census);

// Of the process `command` and its descendants, if that is not 0 and they had a delay; else of any thread.
void report_worst_delay(const std::string& path, Tid command);

// Prints `why` for it, and returns that command's exit code.
int report_caught_delay(const std::string& path, const CaughtDelay& caught);

}  // namespace timehist
