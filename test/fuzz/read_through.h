// Takes any bytes through the reader and the scheduler, for the fuzzers and the mutation test.
#pragma once

#include <sys/mman.h>

#include <stdexcept>

#include "core/order/event_merger.h"
#include "core/sched/scheduler.h"
#include "io/read/trace_reader.h"

namespace timehist::test {

// Returns how many slices there were. A refusal is an answer too; any other exception is a fault.
inline std::size_t read_through(std::string_view bytes, const std::string& formats_from = {}) {
  const Descriptor file(memfd_create("trace", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes)) throw std::runtime_error("cannot make a file in memory");
  struct {
    std::size_t slices = 0;
    void on(const Slice& slice) {
      if (slice.end < slice.begin || slice.wait < unknown || slice.delay < unknown)
        throw std::logic_error("a figure is negative");
      ++slices;
    }
  } checker;
  try {
    timehist::Trace trace("/proc/self/fd/" + std::to_string(file.get()));
    trace.formats_from = formats_from;
    ReadOptions options{.interrupts = true, .facts = true, .stacks = true};
    if (bytes.size() % 2 == 0) options.marks.add("*_runtime");  // Some quick ways are taken only without marks.
    TraceInfo info;
    TraceReader reader(trace, options, info);
    Scheduler scheduler(info.coverage, {true, true, true, true, true, true, true, true, true});
    RecordBatch records;
    const auto drain = [&](const auto& step) {
      for (bool more = true; more;) {
        more = step();
        records.visit(checker);
      }
    };
    EventMerger merger;
    auto batch = std::make_unique<EventBatch>();
    EventBatch ordered;
    ReadMark mark;
    while (!mark.last) {
      mark = reader.read(batch);
      merger.push(batch);
      if (mark.last) merger.finish();
      drain([&] {
        const bool more = merger.pop(EventWriter::batch_size, ordered);
        scheduler.follow(ordered, records);
        return more;
      });
    }
    drain([&] { return scheduler.close(std::max(mark.latest, scheduler.now()), EventWriter::batch_size, records); });
  } catch (const Error&) {
  }
  return checker.slices;
}

}  // namespace timehist::test
