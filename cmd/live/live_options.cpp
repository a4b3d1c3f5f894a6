#include "cmd/live/live_options.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <charconv>

#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

using Text = const std::string&;

std::size_t parse_size(const std::string& text, unsigned most_gibibytes) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit(end);
  const std::size_t rank = unit.empty() ? std::string_view::npos : std::string_view("KkMmGg").find(unit[0]);
  if (error == std::errc{} && rank != std::string_view::npos &&
      (unit.size() == 1 || unit.substr(1) == "B" || unit.substr(1) == "iB")) {
    const std::size_t shift = 10 * (rank / 2 + 1);
    const auto most = std::min<std::uint64_t>(std::uint64_t{most_gibibytes} << 30, SIZE_MAX);
    if (number > 0 && number <= most >> shift) return number << shift;
  }
  throw UsageError(fmt::format("'{}' is not a size from 1K to {}G; write a whole number and K, M or G, as in 32M", text,
                               most_gibibytes));
}

// As in perf, a bare number counts pages.
std::size_t parse_buffer_size(const std::string& text) {
  std::uint32_t pages = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), pages);
  const std::uint64_t size = std::uint64_t{pages} * getpagesize();
  return error == std::errc{} && *end == '\0' && size > 0 && size <= 1 << 30 ? size : parse_size(text, 1);
}

// The one clock that is recorded, by perf's names for it.
void check_clock(const std::string& name) {
  for (const char* known_name : {"mono", "monotonic", "CLOCK_MONOTONIC", "1"}) {
    if (strcasecmp(name.c_str(), known_name) == 0) return;
  }
  throw UsageError(fmt::format("'{}' cannot be recorded; times are always on CLOCK_MONOTONIC, which is -k mono", name));
}

}  // namespace

void LiveOptions::add_event_options(Options& options) {
  options.flag("irq", "record interrupts too", choice_.interrupts);
  options.flag("call-graph,g", "record each switch's call chain, and whole stacks of long stalls", choice_.call_chains);
  options.list("events,e", "PATTERN", "record these tracepoints too, as in 'block:block_rq_*'",
               [this](Text pattern) { choice_.patterns.add(pattern); });
  options.value("buffer,m", "SIZE", "the kernel's buffer for each CPU, in pages or as in 32M (default: up to 16M)",
                [this](Text size) { choice_.buffer_size = parse_buffer_size(size); });
  options.value("clockid,k", "CLOCK", "as in perf; the clock is always mono", check_clock);
  options.flag("no-bpf", "record through perf events alone, with less evidence", no_bpf_);
}

void LiveOptions::add_window_options(Options& options, const std::string& default_time) {
  options.duration("keep", "how much to keep from before a stall or a save (default: " + default_time + ")",
                   keep_time_);
  options.value("keep-size", "SIZE", "the most memory for the events that are kept (default: 64M)",
                [this](Text size) { keep_bytes_ = parse_size(size, 64); });
}

void LiveOptions::add_file_options(Options& options) {
  options.flag("zstd,z", "as in perf; the events are compressed by default", compress_);
  options.flag("no-compress", "do not compress the events", no_compress_);
}

void LiveOptions::check(const Criteria& watched) const {
  if (path == "-") throw UsageError("a recording cannot go to standard output; name a file with -o");
  if (compress_ && no_compress_) throw UsageError("-z and --no-compress cannot both be given");
  if ((watched.by_process() || !watched.tids.empty()) && in_pid_namespace()) {
    throw UsageError(
        "inside a pid namespace the events carry the host's thread ids and no process, so -p and -t cannot select; "
        "use -c with the threads' names, give the program as a command, or run the container with --pid=host");
  }
}

EventChoice LiveOptions::events() const {
  EventChoice choice = choice_;
  choice.bpf = !no_bpf_;
  return choice;
}

WindowLimits LiveOptions::window_limits() const {
  WindowLimits limits;
  if (known(keep_time_)) limits.time = keep_time_;
  if (keep_bytes_ != 0) limits.bytes = keep_bytes_;
  return limits;
}

}  // namespace timehist
