// Tracepoints opened on every online CPU through perf_event_open. Closing them leaves nothing behind in the kernel.
#pragma once

#include <poll.h>

#include <memory>
#include <vector>

#include "core/time.h"
#include "io/record/perf_ring.h"
#include "io/record/tracepoints.h"

namespace timehist {

struct EventChoice {
  bool interrupts = false;
  bool call_chains = false;
  NameList patterns;
  std::size_t buffer_size = 0;  // For each CPU; 0 means one that suits the machine.
};

// What a perf.data must say about the events.
struct OpenedEvents {
  struct Event {
    perf_event_attr attr;
    std::vector<std::uint64_t> ids;  // One for each of `cpus`.
  };
  std::vector<Event> events;
  std::vector<int> cpus;
  std::string tracing_data;
  bool call_chains = false;
  bool kernel_addresses = false;  // Chains hold them, and so may any tracepoint.
};

class PerfEvents {
 public:
  struct Counts {
    std::uint64_t samples = 0;
    std::uint64_t lost = 0;
  };

  // From here on, forks, names and mappings are noted. Throws Error, which says what right is missing.
  explicit PerfEvents(const EventChoice& choice);

  const OpenedEvents& opened() const { return opened_; }
  const std::vector<std::string>& notes() const { return notes_; }  // Where it got less than was chosen.
  std::size_t buffer_size() const { return buffer_size_; }

  // Turns the tracepoints on. Their samples begin at one moment on all CPUs; `take` gets the side records before it.
  void start(const TakeRecords& take);
  // Returns when a buffer needs draining, `other` is readable, or the time is up.
  void wait(const Descriptor& other, Nanos timeout);
  // One round: all that the CPUs had written at one moment.
  void drain(const TakeRecords& take);
  // The last round, with the losses that the kernel has not yet had room to report.
  void stop(const TakeRecords& take);

  Counts counts() const { return counts_; }
  Nanos latest() const { return latest_; }  // Of the records that were drained.

 private:
  struct Cpu {
    int id;
    std::vector<Descriptor> events;  // The first owns the ring and the side records.
    std::unique_ptr<PerfRing> ring;
    std::uint64_t lost = 0;
  };

  int open_rings(perf_event_attr& attr);
  void open_rings_that_fit(const EventChoice& choice);
  int open_everywhere(const Tracepoint& tracepoint);
  void list_last_opened(const perf_event_attr& attr);
  void switch_all(unsigned long request);
  void count(Cpu& cpu, std::string_view records);
  std::uint64_t dropped_on(const Cpu& cpu) const;

  OpenedEvents opened_;
  std::vector<std::string> notes_;
  std::vector<Cpu> cpus_;
  std::vector<pollfd> polled_;
  std::size_t buffer_size_ = 0;
  std::uint64_t read_format_ = 0;
  Counts counts_;
  Nanos latest_ = 0;
};

}  // namespace timehist
