#include "io/record/process/recorder_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

constexpr int highest_nice = -20;
constexpr int signal_status_base = 128;

struct StartFailure {
  int reason = 0;
  bool in_exec = false;
};

bool is_ignored(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool asks_to_quit(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT; }

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

RecorderProcess::RecorderProcess() : nice_before_(getpriority(PRIO_PROCESS, 0)) {
  sigset_t taken;
  sigemptyset(&taken);
  // All that would end us and tell of no fault of ours, because a window is only in memory.
  for (const int signal :
       {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGIO, SIGPWR})
    sigaddset(&taken, signal);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&taken, signal);
  sigaddset(&taken, SIGCHLD);
  if (!is_ignored(SIGHUP)) sigaddset(&taken, SIGHUP);  // As under nohup.
  std::signal(SIGCHLD, SIG_DFL);                       // If it were ignored, the command's status would be lost.
  signals_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw system_error("cannot watch for signals");
  sigprocmask(SIG_BLOCK, &taken, &mask_before_);

  getrlimit(RLIMIT_NOFILE, &files_before_);
  const rlimit files{files_before_.rlim_max, files_before_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &files);
}

RecorderProcess::~RecorderProcess() {
  if (takes_save_requests_) std::signal(SIGUSR1, SIG_IGN);  // A late request must not cut the report short.
  restore();
}

void RecorderProcess::raise_priority() const {
  if (nice_before_ > highest_nice) setpriority(PRIO_PROCESS, 0, highest_nice);
}

void RecorderProcess::restore_priority() const { setpriority(PRIO_PROCESS, 0, nice_before_); }

void RecorderProcess::restore() const {
  restore_priority();
  setrlimit(RLIMIT_NOFILE, &files_before_);
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

pid_t RecorderProcess::start_command(std::vector<std::string> words, const std::optional<CallingUser>& user) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot start the command");
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);

  // So that we can still find them. If a shell has left us children of its own, an orphan could be anyone's.
  adopts_orphans_ = !has_children() && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot start the command");
  if (child == 0) {
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    restore();
    const bool ready = !user || user->become();
    if (ready) execvp(arguments[0], arguments.data());
    const StartFailure failure{errno, ready};
    write_all(writer.get(), {reinterpret_cast<const char*>(&failure), sizeof failure});
    _exit(1);
  }
  writer = Descriptor();
  StartFailure failure;
  if (read(reader.get(), &failure, sizeof failure) <= 0) return command_ = child;
  waitpid(child, nullptr, 0);
  const bool missing = failure.in_exec && failure.reason == ENOENT;
  throw CannotRun(
      fmt::format("cannot run '{}'{}: {}; {}", words[0], user ? " as " + user->name : "", std::strerror(failure.reason),
                  missing ? "check the name, or give its path"
                  : user  ? "--as-root runs it as root"
                          : "check that it is a program"),
      missing ? 127 : 126);
}

void RecorderProcess::read_signals() {
  for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
    const auto signal = static_cast<int>(info.ssi_signo);
    (signal == SIGUSR1 && takes_save_requests_ ? save_requested_ : signalled_) |= signal != SIGCHLD;
    if (asks_to_quit(signal)) {
      stop_signal_ = signal;
      from_terminal_ = (signal == SIGINT || signal == SIGQUIT) && info.ssi_code == SI_KERNEL;
    }
    if (signal != SIGCHLD) continue;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command_) wait_status_ = status;
    }
  }
}

bool RecorderProcess::should_stop() {
  read_signals();
  return signalled_ || wait_status_;
}

bool RecorderProcess::command_runs() {
  read_signals();
  return command_ != 0 && !wait_status_ && stop_signal_ == 0;
}

void RecorderProcess::let_command_run(Nanos timeout) {
  const auto start = std::chrono::steady_clock::now();
  for (pollfd readable{signals_.get(), POLLIN, 0}; command_runs();) {
    const Nanos left = timeout - std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    if (left <= 0) return;
    poll(&readable, 1, static_cast<int>(std::min(left, 3600 * second) / millisecond + 1));
  }
}

void RecorderProcess::terminate_descendants() {
  std::vector<pid_t> processes = descendants_of(adopts_orphans_ ? getpid() : command_);
  processes.insert(processes.begin(), command_);
  for (const pid_t process : processes) {
    if (terminated_.insert(process).second) kill(process, SIGTERM);
  }
}

bool RecorderProcess::interrupt_command() {
  read_signals();
  if (command_ == 0 || wait_status_ || from_terminal_) return false;
  ended_by_us_ = stop_signal_ == 0;
  if (ended_by_us_) {
    terminate_descendants();
  } else {
    kill(command_, stop_signal_);
  }
  return ended_by_us_;
}

int RecorderProcess::wait_for_command() {
  if (command_ == 0) return 0;
  stop_signal_ = 0;
  let_command_run(end_of_time);
  if (!wait_status_) return signal_status_base + stop_signal_;
  if (ended_by_us_ && adopts_orphans_) terminate_descendants();  // Those that were born as we looked.
  if (WIFEXITED(*wait_status_)) return WEXITSTATUS(*wait_status_);
  return ended_by_us_ && WTERMSIG(*wait_status_) == SIGTERM ? 0 : signal_status_base + WTERMSIG(*wait_status_);
}

}  // namespace timehist
