// Writes the records as a Perfetto trace while they come: sched_switch and sched_waking events, from which its UI
// makes the scheduler tracks, the process tree, and tracks of our own for missing data and the selected threads'
// delays.
#pragma once

#include <string>
#include <vector>

#include "core/filter.h"
#include "core/sink.h"
#include "io/write/output_file.h"

namespace timehist {

class PerfettoWriter : public Sink {
 public:
  PerfettoWriter(Filter& filter, const NameTable& names, OutputFile& file);

  Wanted wanted() const override { return {.slices = true, .waits = selects_, .wakeups = true}; }
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  void on(const Slice& slice);
  void on(const Wakeup& wakeup);
  void on(const Wait& wait);
  void on(const Gap& gap);

 private:
  struct Cpu {
    std::string events;  // Its first `size` bytes are the next bundle's.
    std::size_t size = 0;
    bool lost = false;                        // Events were lost before those.
    std::optional<Slice> last_before_window;  // Its end is where the window's first slice begins.
  };

  Cpu& open_cpu(CpuId id);
  char* begin_event(Cpu& cpu, CpuId id);
  void add_switch(Cpu& cpu, const Slice& slice);
  std::string_view comm_of(const TaskRef& task) const;
  void flush_bundle(Cpu& cpu, CpuId id);
  void add_track(std::uint64_t track, const std::string& name);
  void add_span(std::uint64_t track, Interval interval, const std::string& name);
  void add_cpu_span(CpuId cpu, bool lost, Interval interval, const std::string& name);
  void add_process_tree(const Outcome& outcome);
  void write_if_full();

  Filter& filter_;
  const NameTable& names_;
  OutputFile& file_;
  bool selects_;
  std::vector<Cpu> cpus_;
  std::vector<bool> tracks_;  // By uuid, those that have been described.
  std::string packets_;
};

}  // namespace timehist
