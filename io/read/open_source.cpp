#include <fmt/core.h>

#include "io/read/bytes/other_formats.h"
#include "io/read/perf/perf_source.h"
#include "io/read/perfetto/perfetto_source.h"
#include "io/read/source/source.h"
#include "io/read/text/text_source.h"
#include "io/read/tracedat/tracedat_source.h"

namespace timehist {
namespace {

// If copying the input to a temporary file stopped early, the reader sees only a short file. This reports why the copy
// stopped.
class CopiedSource : public Source {
 public:
  CopiedSource(std::unique_ptr<Source> source, const Input& input) : source_(std::move(source)), input_(input) {}

  bool read(EventWriter& out) override {
    try {
      if (source_->read(out)) return true;
    } catch (const CutShort&) {
      input_.check_copy();
      throw;
    }
    input_.check_copy();
    return false;
  }
  Errands* errands() override { return source_->errands(); }

 private:
  std::unique_ptr<Source> source_;
  const Input& input_;
};

std::unique_ptr<Source> open_by_content(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  const std::string_view head = trace.input.head();
  if (is_perf_data(head)) return open_perf_data(trace, options, info);
  if (is_trace_dat(head)) return open_trace_dat(trace, options, info);
  if (is_perfetto(head)) return open_perfetto(trace, options, info);
  refuse_other_formats(head);
  return open_text(trace, options, info);
}

}  // namespace

std::unique_ptr<Source> open_source(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  info.bytes_total = trace.input.size();
  info.has_marks = !options.marks.empty();
  std::unique_ptr<Source> source;
  try {
    source = open_by_content(trace, options, info);
  } catch (const Error& error) {
    try {
      trace.input.check_copy();
    } catch (const Error& cause) {
      throw Error(fmt::format("{}, and so {}", cause.what(), error.what()));
    }
    throw;
  }
  const std::size_t end = info.format.size();
  for (const Packing packing : trace.input.packings())
    info.format.insert(end, fmt::format(", in {}", packing_name(packing)));
  return std::make_unique<CopiedSource>(std::move(source), trace.input);
}

}  // namespace timehist
