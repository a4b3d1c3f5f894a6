#include "io/record/kernel/perf_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <span>
#include <utility>

#include "io/record/kernel/live_records.h"
#include "io/record/kernel/rights.h"
#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t smallest_ring = 16 << 10;
constexpr std::size_t side_record_ring = 512 << 10;
constexpr std::uint64_t read_lost_count = 16;  // PERF_FORMAT_LOST, since Linux 6.0.
constexpr std::size_t most_newcomers = 64;

// 16 MiB lasts a tenth of a second on a CPU that does nothing but switch. Large machines share 256 MiB.
std::size_t default_ring_size() {
  const auto share = 256 * mebibyte / static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::clamp(std::bit_floor(share), 2 * mebibyte, 16 * mebibyte);
}

perf_event_attr side_record_attr(bool call_chains) {
  perf_event_attr attr = common_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, call_chains);
  attr.task = attr.comm = attr.comm_exec = 1;
  attr.mmap = attr.mmap2 = attr.build_id = 1;
  attr.read_format = read_lost_count;
  attr.watermark = 1;
  return attr;
}

// Events come on one at a time, and a wake-up whose switch-in was not yet recorded would look like a long delay.
TakeRecords side_records_to(const TakeRecords& take) {
  return [&take](std::string_view records) {
    live::for_each_record(records, [&take](const PerfRecord& record) {
      if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_LOST) take(record.bytes);
    });
  };
}

[[noreturn]] void fail_to_open(const std::string& what, int reason) {
  if (reason == EACCES || reason == EPERM || reason == ENOSYS) throw Error(Rights::of_this_process().explain(reason));
  throw Error(
      fmt::format("cannot record {}: {}{}", what, std::strerror(reason),
                  reason == EMFILE ? "; each event needs a descriptor on each CPU, so raise 'ulimit -Hn'" : ""));
}

}  // namespace

perf_event_attr common_attr(std::uint32_t type, std::uint64_t config, bool call_chains) {
  perf_event_attr attr{};
  attr.type = type;
  attr.size = PERF_ATTR_SIZE_VER5;  // It holds all that we set, and perf refuses a size newer than its own.
  attr.config = config;
  attr.sample_period = 1;
  attr.sample_type = live::common_fields | (call_chains ? PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN : 0);
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  return attr;
}

PerfEvents::PerfEvents(const EventChoice& choice, const std::vector<Tracepoint>& elsewhere) {
  opened_.call_chains = choice.call_chains;
  const bool samples = elsewhere.empty() || choice.interrupts || !choice.patterns.empty();
  open_rings_that_fit(choice, samples);
  if (samples) {
    if (const Rights rights = Rights::of_this_process(); rights.tracefs != Rights::Tracefs::Readable)
      throw Error(rights.explain(0));
  }
  std::vector<Tracepoint> chosen = choose_tracepoints(elsewhere, choice.interrupts, choice.patterns);
  for (Tracepoint& tracepoint : std::span(chosen).subspan(elsewhere.size())) {
    const int refusal = open_everywhere(tracepoint);
    if (refusal == 0) {
      tracepoints_.push_back(std::move(tracepoint));
    } else if (tracepoint.extra && refusal != EMFILE) {
      notes_.push_back(fmt::format("{} is left out, because the kernel will not sample it: {}", tracepoint.full_name(),
                                   std::strerror(refusal)));
    } else {
      fail_to_open(tracepoint.full_name(), refusal);
    }
  }
  opened_.tracing_data = tracing_data(tracepoints_);
  // Readers take the first event for the main one.
  std::rotate(opened_.events.begin(), opened_.events.begin() + 1, opened_.events.end());
}

void PerfEvents::open_rings_that_fit(const EventChoice& choice, bool samples) {
  const std::size_t least = std::max<std::size_t>(smallest_ring, getpagesize());
  const std::size_t for_samples = choice.buffer_size ? std::bit_ceil(choice.buffer_size) : default_ring_size();
  const std::size_t wanted = samples ? std::max(least, for_samples) : side_record_ring;
  perf_event_attr attr = side_record_attr(choice.call_chains);
  buffer_size_ = wanted;
  for (int refusal = 0; (refusal = open_rings(attr)) != 0;) {
    if (refusal == EINVAL && attr.read_format != 0) {
      attr.read_format = 0;
    } else if (refusal == EINVAL && attr.build_id) {  // Since Linux 5.12.
      attr.build_id = 0;
    } else if (refusal != ENOMEM) {
      fail_to_open("with perf events", refusal);
    } else if ((buffer_size_ /= 2) < least) {
      throw Error("cannot lock memory for the kernel's buffers; raise 'ulimit -l' or kernel.perf_event_mlock_kb");
    }
  }
  if (samples && buffer_size_ < wanted) {
    notes_.push_back(fmt::format(
        "only {} KiB for each CPU could be locked in memory, so a burst may lose events; raise 'ulimit -l' or use sudo",
        buffer_size_ >> 10));
  }
  for (Cpu& cpu : cpus_) {
    if (!cpu.events) continue;
    cpu.listed_as = opened_.cpus.size();
    opened_.cpus.push_back(cpu.id);
  }
  // A reader goes on once the listed CPUs have reached some time, so any other must come before them in a round.
  std::stable_partition(cpus_.begin(), cpus_.end(), [](const Cpu& cpu) { return !cpu.events; });
  list_last_opened(attr);
}

// Returns 0 or an errno, which is ENOMEM if the rings are too large.
int PerfEvents::open_rings(perf_event_attr& attr) {
  cpus_.clear();
  attr.wakeup_watermark = static_cast<std::uint32_t>(std::min(buffer_size_ / 4, mebibyte));
  for (int id = 0, possible = possible_cpus(); id < possible; ++id) {
    std::optional<CpuEvents>& events = cpus_.emplace_back(Cpu{id}).events;
    const int refusal = events.emplace(id).open_ring(attr, buffer_size_);
    if (refusal != 0 && refusal != ENODEV) return refusal;
    if (refusal != 0) events.reset();
  }
  return std::ranges::any_of(cpus_, [](const Cpu& cpu) { return cpu.events.has_value(); }) ? 0 : ENODEV;
}

// Returns 0, or an errno and then opens nothing.
int PerfEvents::open_everywhere(const Tracepoint& tracepoint) {
  perf_event_attr attr = common_attr(PERF_TYPE_TRACEPOINT, tracepoint.id, opened_.call_chains);
  // Without the period, an event that counts nanoseconds would give a sample for each.
  attr.sample_type |= PERF_SAMPLE_RAW | (tracepoint.extra ? PERF_SAMPLE_PERIOD : 0);
  attr.read_format = attrs_.front().read_format;
  attr.disabled = 1;
  // Older perf shows call chains only if every event has them, so those that nobody reads are there, but empty.
  attr.exclude_callchain_kernel = attr.exclude_callchain_user =
      opened_.call_chains && !tracepoint.extra && tracepoint.name != "sched_switch";
  for (Cpu& cpu : cpus_) {
    const int refusal = cpu.events ? cpu.events->add(attr) : 0;
    if (refusal == 0) continue;
    for (Cpu& other : cpus_) {
      if (other.events) other.events->keep_first(attrs_.size());
    }
    return refusal;
  }
  list_last_opened(attr);
  return 0;
}

void PerfEvents::list_last_opened(const perf_event_attr& attr) {
  attrs_.push_back(attr);
  OpenedEvents::Event& event = opened_.events.emplace_back(OpenedEvents::Event{attr});
  event.attr.read_format = 0;  // No sample depends on it, and older perf does not know ours.
  for (const Cpu& cpu : cpus_) {
    if (cpu.events) event.ids.push_back(cpu.events->last_id());
  }
}

// Returns 0, or an errno and then opens nothing.
int PerfEvents::reopen(Cpu& cpu) {
  CpuEvents events(cpu.id);
  const std::size_t count = attrs_.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (const int refusal = i == 0 ? events.open_ring(attrs_[i], buffer_size_) : events.add(attrs_[i])) return refusal;
    events.list_last_as(opened_.events[(i + count - 1) % count].ids[cpu.listed_as]);  // The first is listed last.
  }
  if (!events.enable()) return errno;
  cpu.events = std::move(events);
  cpu.lost = 0;
  return 0;
}

void PerfEvents::start(const TakeRecords& take) {
  for (Cpu& cpu : cpus_) {
    if (cpu.events && !cpu.events->enable()) throw system_error("cannot turn an event on");
  }
  drain(side_records_to(take));
  counts_ = {};
}

void PerfEvents::wait(std::initializer_list<int> others, Nanos timeout) {
  polled_.clear();
  for (const int other : others) polled_.push_back({other, POLLIN, 0});
  for (const Cpu& cpu : cpus_) {
    if (cpu.events) polled_.push_back({cpu.events->readable().get(), POLLIN, 0});
  }
  poll(polled_.data(), polled_.size(), static_cast<int>((timeout + millisecond - 1) / millisecond));
}

void PerfEvents::drain(const TakeRecords& take) {
  bool all_recorded = true;
  for (Cpu& cpu : cpus_) {
    cpu.ended = cpu.events && cpu.events->have_ended();
    all_recorded &= cpu.events && !cpu.ended;
  }
  for (Cpu& cpu : cpus_) {
    if (cpu.events) cpu.events->mark();
  }
  for (Cpu& cpu : cpus_) {
    if (!cpu.events) continue;
    cpu.events->drain([&](std::string_view records) {
      count(cpu, records);
      if (!all_recorded) note_hotplug_threads(records);
      if (sought_ != 0) seek_thread(records);
      take(records);
    });
  }
  if (!all_recorded) follow_hotplug(take);
}

// A CPU may come and go between two rounds. The one sign of that is that another CPU woke its thread cpuhp/N.
void PerfEvents::note_hotplug_threads(std::string_view records) {
  constexpr std::string_view stem = "cpuhp/";
  while (const void* found = memmem(records.data(), records.size(), stem.data(), stem.size())) {
    records.remove_prefix(static_cast<const char*>(found) - records.data() + stem.size());
    int id = -1;
    std::from_chars(records.data(), records.data() + records.size(), id);
    for (Cpu& cpu : cpus_) cpu.ran_unrecorded |= cpu.id == id && !cpu.events;
  }
}

// A CPU runs threads for a while after its events have ended, and before we can open them again. Those times are gaps.
// The time between them is none, because nothing runs on a CPU that is offline.
void PerfEvents::follow_hotplug(const TakeRecords& take) {
  const IntList online = online_cpus();
  for (Cpu& cpu : cpus_) {
    if (cpu.ended) {
      counts_.lost += std::max(cpu.events->dropped(), cpu.lost) - cpu.lost;
      cpu.events.reset();
    }
    if (cpu.events) continue;
    const bool runs = online.allows(cpu.id) && (reopen(cpu) != ENODEV || online.contains(cpu.id));
    if (cpu.events) {
      cpu.events->mark();
      cpu.events->drain(side_records_to(take));
    }
    const bool ran = std::exchange(cpu.ran_unrecorded, runs && !cpu.events);
    if (!cpu.ended && !ran && !runs) continue;
    take(loss_record(cpu, kernel_time(), 0));
    ++counts_.hotplug_gaps;
  }
}

// A sample's own tid is the one in our namespace, and its tracepoint's common_pid is the kernel's.
void PerfEvents::seek_thread(std::string_view records) {
  const std::size_t time_at = live::sample_time_at(opened_.call_chains);
  live::for_each_record(records, [&](const PerfRecord& record) {
    if (record.type != PERF_RECORD_SAMPLE || found_ != 0 || live::load<Tid>(record.bytes, time_at - 4) != sought_)
      return;
    const auto id = live::load<std::uint64_t>(record.bytes, perf::record_header_size);
    for (const OpenedEvents::Event& event : opened_.events) {
      if (std::ranges::find(event.ids, id) == event.ids.end()) continue;
      std::size_t at = time_at + ((event.attr.sample_type & PERF_SAMPLE_PERIOD) != 0 ? 24 : 16);
      if (opened_.call_chains) at += 8 + 8 * live::load<std::uint64_t>(record.bytes, at);
      found_ = live::load<Tid>(record.bytes, at + 8);  // After the size, type, flags and preemption count.
    }
  });
  if (found_ != 0) sought_ = 0;
}

void PerfEvents::count(Cpu& cpu, std::string_view records) {
  std::string_view last_sample;
  live::for_each_record(records, [&](const PerfRecord& record) {
    if (record.type == PERF_RECORD_SAMPLE) {
      ++counts_.samples;
      last_sample = record.bytes;
    } else if (record.type == PERF_RECORD_LOST) {
      const auto lost = live::load<std::uint64_t>(record.bytes, perf::record_header_size + 8);
      cpu.lost += lost;
      counts_.lost += lost;
    } else if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_COMM) {
      if (newcomers_.size() < most_newcomers)
        newcomers_.push_back(live::load<Tid>(record.bytes, record.type == PERF_RECORD_FORK ? 16 : 12));
    }
  });
  if (last_sample.empty()) return;
  const Nanos time = live::sample_time(last_sample, opened_.call_chains);
  if (time < latest_) return;
  latest_ = time;
  latest_cpu_ = cpu.id;
}

std::string PerfEvents::loss_record(const Cpu& cpu, Nanos time, std::uint64_t count) const {
  const live::Trailer trailer{.time = static_cast<std::uint64_t>(time),
                              .cpu = static_cast<std::uint32_t>(cpu.id),
                              .id = opened_.events.front().ids[cpu.listed_as]};
  return live::record(PERF_RECORD_LOST, 0, live::packed(trailer.id, count, trailer));
}

std::string PerfEvents::untold_losses(Nanos time) const {
  std::string records;
  for (const Cpu& cpu : cpus_) {
    const std::uint64_t dropped = cpu.events ? cpu.events->dropped() : 0;
    if (dropped > cpu.lost) records += loss_record(cpu, time, dropped - cpu.lost);
  }
  return records;
}

void PerfEvents::stop(const TakeRecords& take) {
  std::vector<std::uint64_t> dropped;
  dropped.reserve(cpus_.size());
  for (const Cpu& cpu : cpus_) dropped.push_back(cpu.events ? cpu.events->dropped() : 0);
  drain(take);
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    Cpu& cpu = cpus_[i];
    if (cpu.events) cpu.events->disable();
    if (cpu.ended || dropped[i] <= cpu.lost) continue;
    const std::string loss = loss_record(cpu, latest_, dropped[i] - cpu.lost);
    count(cpu, loss);
    take(loss);
  }
}

}  // namespace timehist
