// Tracepoints opened through perf_event_open on every CPU, whenever it is online. Closing them leaves nothing behind in
// the kernel.
#pragma once

#include <poll.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/ids.h"
#include "core/base/time.h"
#include "io/record/kernel/cpu_events.h"
#include "io/record/kernel/tracepoints.h"

namespace timehist {

struct EventChoice {
  bool interrupts = false;
  bool call_chains = false;
  bool bpf = true;
  NameList patterns;
  std::size_t buffer_size = 0;  // For each CPU; 0 means one that suits the machine.
};

// What a perf.data must say about the events.
struct OpenedEvents {
  struct Event {
    perf_event_attr attr;
    std::vector<std::uint64_t> ids;  // One for each of `cpus`, or one for all.
  };
  std::vector<Event> events;
  std::vector<int> cpus;  // Those that were online at the start.
  std::string tracing_data;
  bool call_chains = false;
};

// What all our events have in common.
perf_event_attr common_attr(std::uint32_t type, std::uint64_t config, bool call_chains);

class PerfEvents {
 public:
  struct Counts {
    std::uint64_t samples = 0;
    std::uint64_t lost = 0;
    std::uint64_t hotplug_gaps = 0;  // How many events they held is not known.
  };

  // From here on, forks, names and mappings are noted. Throws Error, which says what right is missing.
  // It leaves out the tracepoints that are recorded `elsewhere`.
  explicit PerfEvents(const EventChoice& choice, const std::vector<Tracepoint>& elsewhere = {});

  const OpenedEvents& opened() const { return opened_; }
  const std::vector<Tracepoint>& tracepoints() const { return tracepoints_; }
  const std::vector<std::string>& notes() const { return notes_; }  // Where it got less than was chosen.
  std::size_t buffer_size() const { return buffer_size_; }

  // Turns the tracepoints on. Their samples begin at one moment on all CPUs; `take` gets the side records before it.
  void start(const TakeRecords& take);
  // Returns when a buffer needs draining, one of the `others` is readable, or the time is up.
  void wait(std::initializer_list<int> others, Nanos timeout);
  // One round: all that the CPUs had written at one moment, and a gap for each that may have run unrecorded.
  void drain(const TakeRecords& take);
  // The last round, with the losses that the kernel has not yet had room to report.
  void stop(const TakeRecords& take);
  std::string untold_losses(Nanos time) const;  // Such losses as records, before that.

  // Looks in the samples from here on for the id that tracepoints give this thread of our pid namespace.
  void look_for(Tid local_tid) { sought_ = local_tid; }
  Tid found_tid() const { return found_; }  // 0 until then.

  Counts counts() const { return counts_; }
  Nanos latest() const { return latest_; }  // Of the records that were drained.
  int latest_cpu() const { return latest_cpu_; }
  // The first few threads that began or got a new name since the last call.
  std::vector<Tid> take_newcomers() { return std::exchange(newcomers_, {}); }

 private:
  struct Cpu {
    int id;
    std::optional<CpuEvents> events;
    std::size_t listed_as = 0;  // Whose ids its records bear, by place in OpenedEvents::cpus.
    std::uint64_t lost = 0;     // As far as the present events have reported it.
    bool ended = false;
    bool ran_unrecorded = false;  // Since its last gap was written.
  };

  int open_rings(perf_event_attr& attr);
  void open_rings_that_fit(const EventChoice& choice, bool samples);
  int open_everywhere(const Tracepoint& tracepoint);
  void list_last_opened(const perf_event_attr& attr);
  int reopen(Cpu& cpu);
  void follow_hotplug(const TakeRecords& take);
  void note_hotplug_threads(std::string_view records);
  void seek_thread(std::string_view records);
  void count(Cpu& cpu, std::string_view records);
  std::string loss_record(const Cpu& cpu, Nanos time, std::uint64_t count) const;

  OpenedEvents opened_;
  std::vector<Tracepoint> tracepoints_;
  std::vector<perf_event_attr> attrs_;  // As they were opened, and in that order.
  std::vector<std::string> notes_;
  std::vector<Cpu> cpus_;  // All that the machine can have.
  std::vector<pollfd> polled_;
  std::size_t buffer_size_ = 0;
  Tid sought_ = 0;
  Tid found_ = 0;
  Counts counts_;
  Nanos latest_ = 0;
  int latest_cpu_ = 0;
  std::vector<Tid> newcomers_;
};

}  // namespace timehist
