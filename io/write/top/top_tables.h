// One interval of `top`, off the screen: a table for people, rows of CSV, or one line of JSON.
#pragma once

#include <span>
#include <string>

#include "core/live/board.h"
#include "io/write/output.h"

namespace timehist {

struct IntervalReport {
  const IntervalLosses& tick;
  std::string wall_time;  // Of its end. Empty if it is not known.
  Grouping grouping;
  std::span<const BoardRow> rows;
  std::size_t more_rows = 0;
  bool is_first = false;
};

void print_interval(const IntervalReport& report, Format format, Output& out);

}  // namespace timehist
