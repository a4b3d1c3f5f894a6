#include "cmd/live/live_recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cmd/cli/diagnostics.h"
#include "io/base/units.h"
#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

// The most that a kill can lose, and the step at which a quiet machine is watched.
constexpr Nanos longest_round = 100 * millisecond;

}  // namespace

LiveRecording::LiveRecording(const LiveOptions& options, const Criteria& watched)
    : destination_{options.path, CallingUser::find(), options.compresses()},
      limits_(options.window_limits()),
      events_(options.events()) {
  for (const std::string& note : events_.notes()) say(note);
  if (std::ranges::none_of(opened().cpus, [&watched](int cpu) { return watched.cpus.allows(cpu); }))
    throw UsageError(fmt::format("-C {} names no CPU that is online", watched.cpus.text()));
  debug(fmt::format("{} on {}, with {} KiB for each", counted(opened().events.size(), "event"),
                    counted(opened().cpus.size(), "CPU"), events_.buffer_size() >> 10));
  census_ = TaskCensus::of_this_machine(true);
}

FileKeeper& LiveRecording::keep_everything() {
  auto* const file = new FileKeeper(events_, census_, destination_);
  keeper_.reset(file);
  return *file;
}

WindowKeeper& LiveRecording::keep_window(std::unique_ptr<Trigger> trigger, std::size_t repeat,
                                         std::function<void(const SavedWindow&)> on_saved) {
  window_ =
      new WindowKeeper(events_, census_, std::move(trigger), {destination_, limits_, repeat, std::move(on_saved)});
  keeper_.reset(window_);
  return *window_;
}

void LiveRecording::start(RecorderProcess& process) {
  if (window_) process.take_save_requests();
  process.raise_priority();
  events_.start(census_, take_);
  started_ = std::chrono::steady_clock::now();
}

void LiveRecording::start_command(RecorderProcess& process, const std::vector<std::string>& words, bool as_root,
                                  bool selected) {
  selects_command_ = selected;
  const Tid pid = process.start_command(words, as_root ? std::nullopt : destination_.owner);
  in_pid_namespace() ? events_.look_for(pid) : know_command(pid);
}

void LiveRecording::know_command(Tid kernel_pid) {
  command_pid_ = kernel_pid;
  if (window_ && selects_command_) window_->trigger().select_tree(kernel_pid);
}

bool LiveRecording::round(RecorderProcess& process, Nanos timeout, int input) {
  if (!std::exchange(has_begun_, true)) keeper_->begin();
  events_.wait(process.signals(), input, std::clamp<Nanos>(timeout, 0, longest_round));
  // Signals come first, so that a window holds all that happened before it was asked for.
  const bool stops = process.should_stop();
  if (process.save_was_requested()) window_->request_save();
  events_.drain(take_);
  if (command_pid_ == 0 && events_.found_tid() != 0) know_command(events_.found_tid());
  return keeper_->end_round() && !stops;
}

void LiveRecording::stop(RecorderProcess& process) {
  events_.stop(take_);
  process.restore_priority();
}

Nanos LiveRecording::elapsed() const {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - started_).count();
}

}  // namespace timehist
