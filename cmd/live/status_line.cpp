#include "cmd/live/status_line.h"

#include <fmt/core.h>
#include <poll.h>

#include "io/base/units.h"

namespace timehist {
namespace {

// Drawing wakes the terminal's programs, which then show in the recording.
constexpr Nanos status_interval = 500 * millisecond;

std::string size_text(std::uint64_t bytes) {
  const bool large = bytes >= 1 << 20;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (large ? 1 << 20 : 1 << 10), large ? "MiB" : "KiB");
}

bool terminal_takes_text() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  pollfd writable{STDERR_FILENO, POLLOUT, 0};
  return (foreground <= 0 || foreground == getpgrp()) && poll(&writable, 1, 0) == 1;
}

}  // namespace

std::string Progress::text() const {
  const std::string lost = counts.hotplug_gaps > 0 ? (counts.lost == 0 ? "some" : fmt::format("over {}", counts.lost))
                           : counts.lost == 0      ? "none"
                                                   : std::to_string(counts.lost);
  return fmt::format("{}, {}, {} lost, {}", duration_text(elapsed), counted(counts.samples, "event"), lost,
                     size_text(bytes));
}

StatusLine::StatusLine(std::string verb, bool wanted)
    : verb_(std::move(verb)), enabled_(wanted && isatty(STDERR_FILENO)) {}

StatusLine::~StatusLine() {
  if (drawn_ && terminal_takes_text()) write_all(STDERR_FILENO, "\x1b[K");
}

// The cursor goes back to the start, so that what the command prints begins a line.
void StatusLine::update(const Progress& progress) {
  if (!enabled_ || progress.elapsed < next_draw_ || !terminal_takes_text()) return;
  next_draw_ = progress.elapsed + status_interval;
  drawn_ = true;
  write_all(STDERR_FILENO, fmt::format("{}: {}\x1b[K\r", verb_, progress.text()));
}

}  // namespace timehist
