// A recording of the running kernel, from its options to its rounds:
//
//   LiveRecording recording(options, criteria);
//   WindowKeeper& window = recording.keep_window(trigger);   // or keep_everything()
//   recording.start(process);
//   while (recording.round(process, timeout)) ...
//   recording.stop(process);
//   window.finish();
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cmd/live/live_options.h"
#include "cmd/live/status_line.h"
#include "io/record/flight/window_keeper.h"
#include "io/record/process/recorder_process.h"

namespace timehist {

class LiveRecording {
 public:
  // Opens the events, and says what they lack. Throws Error, which says what right is missing.
  // The RecorderProcess must exist by now, and outlive the rounds.
  LiveRecording(const LiveOptions& options, const Criteria& watched);

  const OpenedEvents& opened() const { return events_.opened(); }
  const TaskCensus& census() const { return census_; }  // As it was at the start.

  // One of these comes before start(). The last two arguments are as in FlightPlan.
  FileKeeper& keep_everything();
  WindowKeeper& keep_window(std::unique_ptr<Trigger> trigger, std::size_t repeat = 0,
                            std::function<void(const SavedWindow&)> on_saved = {});

  void start(RecorderProcess& process);
  // Right after start(). If `selected`, the trigger watches it and its descendants. Throws CannotRun.
  void start_command(RecorderProcess& process, const std::vector<std::string>& words, bool as_root, bool selected);
  // Waits for at most `timeout`, or until `input` is readable, and hands the keeper all that has happened.
  // Returns false if the keeper has enough, the command has ended or a signal says to stop.
  bool round(RecorderProcess& process, Nanos timeout, int input = -1);
  void stop(RecorderProcess& process);

  Tid command_pid() const { return command_pid_; }  // As the tracepoints have it, or 0.
  Nanos elapsed() const;
  Progress progress() const { return {elapsed(), events_.counts(), keeper_->size()}; }

 private:
  void know_command(Tid kernel_pid);

  Destination destination_;
  WindowLimits limits_;
  LiveEvents events_;
  TaskCensus census_;
  std::unique_ptr<Keeper> keeper_;
  WindowKeeper* window_ = nullptr;  // The keeper, if it is one.
  TakeRecords take_ = [this](std::string_view records) { keeper_->add(records); };
  std::chrono::steady_clock::time_point started_;
  bool has_begun_ = false;
  bool selects_command_ = false;
  Tid command_pid_ = 0;
};

}  // namespace timehist
