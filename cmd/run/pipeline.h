// One pass over a trace, on several threads:
//
//   fetch a block  ->  decode  ->  merge  ->  schedule  ->  sum and select  ->  format rows  ->  write
//
// Fetching and formatting go in parallel. Each of the others takes one batch at a time, in order.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/model/sink.h"
#include "core/views/row_selection.h"
#include "io/read/feed.h"
#include "io/write/rows/row_printer.h"

namespace timehist {

struct RowOutput {
  RowSelection selection;
  std::function<std::unique_ptr<RowPrinter>()> make_printer;  // Called once for each thread.
  Output& out;
};

struct Pass {
  std::vector<Sink*> sinks;
  ReadOptions read = {};
  RowOutput* rows = nullptr;
  // Reading stops once all that began by this time is reported. The default is the end of the filter's window.
  std::optional<Nanos> until = {};
  // Called with what the trace says about itself, before the first record.
  std::function<void(const TraceInfo&)> opened = {};
};

struct PassResult {
  Outcome outcome;
  std::unique_ptr<TraceInfo> info;
  std::string corruption;  // Why reading stopped in mid-file. The records before that were delivered.
  bool stopped_early = false;
};

// Why a trace that was read to its end gave no switch.
std::string no_switches_text(const std::string& input, const TraceInfo& info, const std::string& corruption);

// Calls each sink's finish(). Throws Error if the trace cannot be used.
PassResult run_pass(Trace& trace, Filter& filter, const Pass& pass);

}  // namespace timehist
