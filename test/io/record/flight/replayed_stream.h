#pragma once

#include "io/read/perf/perf_header.h"
#include "io/read/tracepoint/tracing_data.h"
#include "io/record/flight/event_window.h"
#include "io/record/flight/trigger.h"
#include "io/record/kernel/live_records.h"
#include "test/support/files.h"
#include "test/support/formats/trace_writer.h"
#include "test/support/kernel/simulator.h"

namespace timehist::test {

// A simulated perf.data, taken apart into what the kernel would hand the recorder.
struct ReplayedStream {
  explicit ReplayedStream(const Simulation& made, std::size_t round_events = 200) {
    const TempDir dir;
    const std::string path = write_perf(dir / "perf.data", made.trace, {.round_events = round_events});
    TraceInfo info;
    PerfHeader header({}, info);
    header.read_file(File::open(path));
    const std::string bytes = read_file(path);
    records = bytes.substr(header.data_offset, header.data_size);
    opened.tracing_data = bytes.substr(bytes.find(tracing_magic, header.data_offset + header.data_size));
    for (int cpu = 0; cpu < made.trace.setup.cpus; ++cpu) opened.cpus.push_back(cpu);
    for (const PerfAttr& attr : header.attrs) {
      opened.events.push_back(
          {{.type = attr.type, .config = attr.config, .sample_type = attr.sample_type, .sample_id_all = 1}, attr.ids});
    }
  }

  template <typename Function>
  void play(Trigger& watch, Function&& after_round, EventWindow* window = nullptr) const {
    live::for_each_record(records, [&](const PerfRecord& record) {
      if (record.type < perf::first_user_record) {
        watch.add(record.bytes);
        if (window) window->add(record.bytes);
      }
      if (record.type != perf::record_finished_round) return;
      watch.end_round();
      after_round();
    });
    watch.finish();
  }

  OpenedEvents opened;
  std::string records;
};

}  // namespace timehist::test
