// The text of `perf script` does not say which CPUs were recorded. Threads that vanish onto a silent CPU show it.
#pragma once

#include <vector>

#include "io/read/text/line_reader.h"

namespace timehist {

// Returns the CPUs that have events, if a thread was moved to one that has none. Otherwise returns nothing,
// and has usually read only the first lines.
std::vector<bool> only_recorded_cpus(LineReader& lines);

}  // namespace timehist
