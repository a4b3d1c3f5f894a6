// A perf.data that is cut short has lost its event formats, which come last. These find them elsewhere.
#pragma once

#include "io/read/perf/perf_header.h"

namespace timehist {

// Sets info.formats from trace.formats_from, or else from this machine's tracefs, if the recording's own samples
// prove that they fit. Throws Error otherwise.
void borrow_formats(const PerfHeader& header, Trace& trace, TraceInfo& info);

}  // namespace timehist
