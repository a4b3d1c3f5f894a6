// Draws a Strip in plain ASCII, a line to each lane, with a legend of the symbols that it used.
#pragma once

#include <functional>
#include <string>

#include "core/base/name_table.h"
#include "core/views/timeline/strip.h"

namespace timehist {

struct StripLook {
  std::size_t indent = 0;
  bool color = false;
  bool brief = false;         // With a short legend and no blank lines, for a strip that goes with a story.
  bool worst_delays = false;  // After each thread's lane.
  std::function<bool(TaskId)> selected = {};  // These stand out in the CPUs' lanes.
  Nanos moment = unknown;                     // The axis points at it.
};

// How many columns of a line go to everything but the lanes.
std::size_t strip_margins(const StripPlan& plan, const NameTable& names, const StripLook& look);

std::string strip_text(const Strip& strip, const NameTable& names, const StripLook& look);

}  // namespace timehist
