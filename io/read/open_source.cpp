#include "io/read/perf/perf_source.h"
#include "io/read/source.h"

namespace timehist {

std::unique_ptr<Source> open_source(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  info.bytes_total = trace.input.size();
  if (is_perf_data(trace.input.head())) return open_perf_data(trace, options, info);
  throw Error("this is not a trace; give a perf.data file");
}

}  // namespace timehist
