// What a recording set out to hold, and what it turned out to lack.
#pragma once

#include <cstdint>
#include <vector>

#include "core/model/record.h"

namespace timehist {

struct Coverage {
  std::size_t cpu_count = 0;  // Of the machine, as far as is known. Events may come from higher numbers.
  std::vector<bool> cpus;     // Which were recorded; empty means all.
  bool some_cpus = false;     // Online CPUs were left out, so `cpus` lacks more than the offline ones.
  bool per_task = false;      // Only the events raised by chosen tasks.
  bool stated = false;        // The recording says all this. If not, the scheduler works it out from the events.
  bool has_targets = false;   // It has sched_wakeup, which names the CPU that the thread is to run on.
  FactKinds facts;            // Text tells these only as they come.

  bool has(CpuId cpu) const { return cpus.empty() || (cpu < cpus.size() && cpus[cpu]); }
  bool partial() const { return some_cpus || per_task; }
};

struct CpuHealth {
  std::uint64_t switches = 0;
  std::uint64_t gaps = 0;
  std::uint64_t lost_events = 0;    // As far as the gaps were counted.
  std::uint64_t broken_chains = 0;  // Switches away from a task that was not seen to come in, with no loss reported.
};

struct Health {
  std::vector<CpuHealth> cpus;
  std::uint64_t wakeups = 0;         // Other than those of new threads.
  std::uint64_t unknown_runs = 0;    // Rows, other than a CPU's first.
  std::uint64_t unknown_delays = 0;  // Switch-ins, other than a thread's first.
  // From the reader.
  std::uint64_t late_events = 0;       // Stored too far out of order to be used. Each also counts as a gap.
  std::uint64_t unreadable_lines = 0;  // Of scheduler events, in text.
  bool cut_short = false;
  bool corrupt = false;
  // Threads that first ran well into the trace, with no wake-up, on a CPU that had been busy all along. Each may have
  // been waiting since before the trace began.
  std::vector<Wait> possible_starvations;

  std::uint64_t total(std::uint64_t CpuHealth::*count) const {
    std::uint64_t sum = 0;
    for (const CpuHealth& cpu : cpus) sum += cpu.*count;
    return sum;
  }
};

}  // namespace timehist
