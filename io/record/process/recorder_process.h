// This process while it records: the signals that it takes, its priority and limits, and the command that it runs.
// The command gets none of those changes, and the destructor undoes them.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/time.h"
#include "io/base/descriptor.h"
#include "io/record/process/calling_user.h"

namespace timehist {

// The status is the one that a shell gives: 127 if there is no such program, and 126 if it cannot be run.
struct CannotRun : Error {
  CannotRun(const std::string& message, int exit_status) : Error(message), status(exit_status) {}
  int status;
};

class RecorderProcess {
 public:
  RecorderProcess();
  RecorderProcess(const RecorderProcess&) = delete;
  RecorderProcess& operator=(const RecorderProcess&) = delete;
  ~RecorderProcess();

  // Where it is allowed, so that hundreds of busy threads cannot keep us from the buffers.
  void raise_priority() const;
  void restore_priority() const;

  // Returns its pid once the program has started. Throws CannotRun.
  pid_t start_command(std::vector<std::string> words, const std::optional<CallingUser>& user);

  // Readable when should_stop() may have changed.
  const Descriptor& signals() const { return signals_; }
  // Whether the command has ended, or a signal has asked us to.
  bool should_stop();
  // From here on SIGUSR1 is no such signal, but a request.
  void take_save_requests() { takes_save_requests_ = true; }
  bool save_was_requested() { return std::exchange(save_requested_, false); }  // Since the last call.
  bool command_runs();                                                         // And nobody has asked it to end.

  // Returns when the command has ended, a signal comes that is meant for it too, or the time is up.
  void let_command_run(Nanos timeout);
  // Passes such a signal on, if the terminal has not. Without one, it sends SIGTERM to the command and all that
  // descends from it, and returns true.
  bool interrupt_command();
  // Waits for the command, or until another signal asks us to stop. Returns the exit status to pass on, which is 0
  // without a command, and for one that we ended because the recording was over.
  int wait_for_command();

 private:
  void restore() const;
  void read_signals();
  void terminate_descendants();

  sigset_t mask_before_{};
  rlimit files_before_{};
  int nice_before_ = 0;
  Descriptor signals_;
  pid_t command_ = 0;
  std::optional<int> wait_status_;
  bool adopts_orphans_ = false;
  std::set<pid_t> terminated_;
  bool takes_save_requests_ = false;
  bool save_requested_ = false;
  bool signalled_ = false;
  int stop_signal_ = 0;  // One that is meant for the command too.
  bool from_terminal_ = false;
  bool ended_by_us_ = false;
};

}  // namespace timehist
