// The rows of `top`: what each thread, process or cgroup lost over the last intervals.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/live/losses.h"

namespace timehist {

enum class Grouping : std::uint8_t { Process, Thread, Cgroup };
enum class RowOrder : std::uint8_t { WorstStall, LostTime, Delay, Name };

// Verdicts, gathered into the few kinds that fit in a row.
enum class LossKind : std::uint8_t { Queued, Throttled, Lock, Io, Memory, Busy, Other };
inline constexpr std::size_t loss_kind_count = index_of(LossKind::Other) + 1;
std::array<Nanos, loss_kind_count> by_kind(const VerdictTimes& lost);

// Only what all the threads of the group have in common.
Identity group_of(const Identity& thread, Grouping grouping);
bool is_same_group(const Identity& a, const Identity& b, Grouping grouping);
const std::string& name_of_group(const Identity& group, Grouping grouping);

struct BoardRow {
  Identity who;
  Losses losses;
  std::vector<Nanos> history;  // The worst stall of each interval, the oldest first.

  // The leading cause, if it is notable.
  const StallCause* alarm() const;
  Nanos p99_delay() const { return losses.delays.percentile(990); }
};

struct BoardLayout {
  Grouping grouping = Grouping::Process;
  RowOrder order = RowOrder::WorstStall;
  std::string search = {};  // Part of a name, id, cgroup or verdict, in any case.
};

std::vector<BoardRow> rows_of(const std::deque<IntervalLosses>& ticks, const BoardLayout& layout);

}  // namespace timehist
