#include "io/record/perf_events.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <array>
#include <bit>

#include "io/record/live_records.h"
#include "io/record/rights.h"

namespace timehist {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t smallest_ring = 16 << 10;
constexpr std::uint64_t read_lost_count = 16;  // PERF_FORMAT_LOST, since Linux 6.0.
constexpr std::size_t sample_time_at = 24;     // A sample with an address has it 8 bytes later.

int possible_cpus() { return static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)); }

// 16 MiB lasts a tenth of a second on a CPU that does nothing but switch. Large machines share 256 MiB.
std::size_t default_ring_size() {
  const auto share = 256 * mebibyte / static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::clamp(std::bit_floor(share), 2 * mebibyte, 16 * mebibyte);
}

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

perf_event_attr side_record_attr(bool call_chains) {
  perf_event_attr attr = common_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, call_chains);
  attr.task = attr.comm = attr.comm_exec = 1;
  attr.mmap = attr.mmap2 = attr.build_id = call_chains;
  attr.read_format = read_lost_count;
  attr.watermark = 1;
  return attr;
}

Descriptor open_event(const perf_event_attr& attr, int cpu) {
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

[[noreturn]] void fail_to_open(const std::string& what, int reason) {
  if (reason == EACCES || reason == EPERM || reason == ENOSYS) throw Error(Rights::of_this_process().explain(reason));
  throw Error(
      fmt::format("cannot record {}: {}{}", what, std::strerror(reason),
                  reason == EMFILE ? "; each event needs a descriptor on each CPU, so raise 'ulimit -Hn'" : ""));
}

}  // namespace

PerfEvents::PerfEvents(const EventChoice& choice) {
  opened_.call_chains = choice.call_chains;
  opened_.kernel_addresses = choice.call_chains || !choice.patterns.empty();
  open_rings_that_fit(choice);
  if (const Rights rights = Rights::of_this_process(); rights.tracefs != Rights::Tracefs::Readable) {
    throw Error(rights.explain(0));
  }
  std::vector<Tracepoint> recorded;
  for (Tracepoint& tracepoint : choose_tracepoints(choice.interrupts, choice.patterns)) {
    const int refusal = open_everywhere(tracepoint);
    if (refusal == 0) {
      recorded.push_back(std::move(tracepoint));
    } else if (tracepoint.extra && refusal != EMFILE) {
      notes_.push_back(fmt::format("{} is left out, because the kernel will not sample it: {}", tracepoint.full_name(),
                                   std::strerror(refusal)));
    } else {
      fail_to_open(tracepoint.full_name(), refusal);
    }
  }
  opened_.tracing_data = tracing_data(recorded);
  // Readers take the first event for the main one.
  std::rotate(opened_.events.begin(), opened_.events.begin() + 1, opened_.events.end());
}

void PerfEvents::open_rings_that_fit(const EventChoice& choice) {
  const std::size_t least = std::max<std::size_t>(smallest_ring, getpagesize());
  const std::size_t wanted =
      std::max(least, choice.buffer_size ? std::bit_ceil(choice.buffer_size) : default_ring_size());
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
  if (buffer_size_ < wanted) {
    notes_.push_back(fmt::format(
        "only {} KiB for each CPU could be locked in memory, so a burst may lose events; raise 'ulimit -l' or use sudo",
        buffer_size_ >> 10));
  }
  read_format_ = attr.read_format;
  for (const Cpu& cpu : cpus_) {
    opened_.cpus.push_back(cpu.id);
    polled_.push_back({cpu.events.front().get(), POLLIN, 0});
  }
  polled_.emplace_back();
  list_last_opened(attr);
}

// Returns 0 or an errno, which is ENOMEM if the rings are too large.
int PerfEvents::open_rings(perf_event_attr& attr) {
  cpus_.clear();
  attr.wakeup_watermark = static_cast<std::uint32_t>(std::min(buffer_size_ / 4, mebibyte));
  for (int id = 0, possible = possible_cpus(); id < possible; ++id) {
    Descriptor event = open_event(attr, id);
    if (!event && errno == ENODEV) continue;  // It is offline.
    if (!event) return errno;
    auto ring = std::make_unique<PerfRing>(event, buffer_size_);
    if (!*ring) return errno == EPERM ? ENOMEM : errno;
    cpus_.push_back({id, {}, std::move(ring)});
    cpus_.back().events.push_back(std::move(event));
  }
  return cpus_.empty() ? ENODEV : 0;
}

// Returns 0, or an errno and then opens nothing.
int PerfEvents::open_everywhere(const Tracepoint& tracepoint) {
  perf_event_attr attr = common_attr(PERF_TYPE_TRACEPOINT, tracepoint.id, opened_.call_chains);
  // Without the period, an event that counts nanoseconds would give a sample for each.
  attr.sample_type |= PERF_SAMPLE_RAW | (tracepoint.extra ? PERF_SAMPLE_PERIOD : 0);
  attr.read_format = read_format_;
  attr.disabled = 1;
  // Older perf shows call chains only if every event has them, so those that nobody reads are there, but empty.
  attr.exclude_callchain_kernel = attr.exclude_callchain_user =
      opened_.call_chains && !tracepoint.extra && tracepoint.name != "sched_switch";
  std::vector<Descriptor> events;
  for (const Cpu& cpu : cpus_) {
    const Descriptor& event = events.emplace_back(open_event(attr, cpu.id));
    if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, cpu.events.front().get()) != 0) return errno;
  }
  for (std::size_t i = 0; i < cpus_.size(); ++i) cpus_[i].events.push_back(std::move(events[i]));
  list_last_opened(attr);
  return 0;
}

void PerfEvents::list_last_opened(const perf_event_attr& attr) {
  OpenedEvents::Event& event = opened_.events.emplace_back(OpenedEvents::Event{attr});
  event.attr.read_format = 0;  // No sample depends on it, and older perf does not know ours.
  for (const Cpu& cpu : cpus_) {
    if (ioctl(cpu.events.back().get(), PERF_EVENT_IOC_ID, &event.ids.emplace_back()) != 0) {
      throw system_error("cannot get an event's id");
    }
  }
}

void PerfEvents::switch_all(unsigned long request) {
  for (const Cpu& cpu : cpus_) {
    for (const Descriptor& event : cpu.events) {
      if (ioctl(event.get(), request, 0) != 0 && request == PERF_EVENT_IOC_ENABLE) {
        throw system_error("cannot turn an event on");
      }
    }
  }
}

// Events come on one at a time, and a wake-up whose switch-in was not yet recorded would look like a long delay.
void PerfEvents::start(const TakeRecords& take) {
  switch_all(PERF_EVENT_IOC_ENABLE);
  drain([&take](std::string_view records) {
    live::for_each_record(records, [&take](const PerfRecord& record) {
      if (record.type != PERF_RECORD_SAMPLE && record.type != PERF_RECORD_LOST) take(record.bytes);
    });
  });
  counts_ = {};
}

void PerfEvents::wait(const Descriptor& other, Nanos timeout) {
  polled_.back() = {other.get(), POLLIN, 0};
  poll(polled_.data(), polled_.size(), static_cast<int>((timeout + millisecond - 1) / millisecond));
  for (pollfd& polled : polled_) {
    if (polled.revents & (POLLHUP | POLLERR)) polled.fd = -1;  // An event that has ended would wake us for ever.
  }
}

void PerfEvents::drain(const TakeRecords& take) {
  for (Cpu& cpu : cpus_) cpu.ring->mark();
  for (Cpu& cpu : cpus_) {
    cpu.ring->drain([&](std::string_view records) {
      count(cpu, records);
      take(records);
    });
  }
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
    }
  });
  if (last_sample.empty()) return;
  latest_ = std::max(latest_, live::load<Nanos>(last_sample, sample_time_at + (opened_.call_chains ? 8 : 0)));
}

std::uint64_t PerfEvents::dropped_on(const Cpu& cpu) const {
  std::uint64_t dropped = 0;
  for (const Descriptor& event : cpu.events) {
    std::array<std::uint64_t, 2> value_and_lost{};
    if (read_format_ != 0 && read(event.get(), value_and_lost.data(), sizeof value_and_lost) > 0) {
      dropped += value_and_lost[1];
    }
  }
  return dropped;
}

void PerfEvents::stop(const TakeRecords& take) {
  std::vector<std::uint64_t> dropped;
  for (const Cpu& cpu : cpus_) dropped.push_back(dropped_on(cpu));
  drain(take);
  switch_all(PERF_EVENT_IOC_DISABLE);
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    if (dropped[i] <= cpus_[i].lost) continue;
    const live::Trailer trailer{.time = static_cast<std::uint64_t>(latest_),
                                .cpu = static_cast<std::uint32_t>(cpus_[i].id),
                                .id = opened_.events.front().ids[i]};
    const std::string loss =
        live::record(PERF_RECORD_LOST, 0, live::packed(trailer.id, dropped[i] - cpus_[i].lost, trailer));
    count(cpus_[i], loss);
    take(loss);
  }
}

}  // namespace timehist
