// The round times along a time axis.
#pragma once

#include <string>
#include <vector>

#include "core/views/timeline/time_grid.h"

namespace timehist {

struct Tick {
  Nanos time = 0;
  std::string label;  // Seconds on the trace's clock, with the decimals that tell it from the next.
};

// As many as fit, with room between their labels, on an axis that is `characters` long.
std::vector<Tick> axis_ticks(Interval window, std::size_t characters);

// The two lines above lanes of text. The labels may run past the grid, up to `width` columns.
struct AxisText {
  std::string labels;
  std::string marks;
};
AxisText axis_text(const TimeGrid& grid, std::size_t width);

// Seconds, with no more decimals than it takes to be exact.
std::string exact_time_text(Nanos time);

}  // namespace timehist
