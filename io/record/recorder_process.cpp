#include "io/record/recorder_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>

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

}  // namespace

RecorderProcess::RecorderProcess() : nice_before_(getpriority(PRIO_PROCESS, 0)) {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&taken, signal);
  if (!is_ignored(SIGHUP)) sigaddset(&taken, SIGHUP);  // As under nohup.
  std::signal(SIGCHLD, SIG_DFL);                       // If it were ignored, the command's status would be lost.
  signals_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw system_error("cannot watch for signals");
  sigprocmask(SIG_BLOCK, &taken, &mask_before_);

  getrlimit(RLIMIT_NOFILE, &files_before_);
  const rlimit files{files_before_.rlim_max, files_before_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &files);
}

void RecorderProcess::raise_priority() const {
  if (nice_before_ > highest_nice) setpriority(PRIO_PROCESS, 0, highest_nice);
}

void RecorderProcess::restore() const {
  setpriority(PRIO_PROCESS, 0, nice_before_);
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
    if (info.ssi_signo != SIGCHLD) {
      stop_signal_ = static_cast<int>(info.ssi_signo);
      from_terminal_ = info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
    } else if (int status = 0; command_ != 0 && waitpid(command_, &status, WNOHANG) == command_) {
      wait_status_ = status;
    }
  }
}

bool RecorderProcess::should_stop() {
  read_signals();
  return stop_signal_ != 0 || wait_status_;
}

bool RecorderProcess::interrupt_command() {
  read_signals();
  if (command_ == 0 || wait_status_ || from_terminal_) return false;
  ended_by_us_ = stop_signal_ == 0;
  kill(command_, ended_by_us_ ? SIGTERM : stop_signal_);
  return ended_by_us_;
}

int RecorderProcess::wait_for_command() {
  if (command_ == 0) return 0;
  stop_signal_ = 0;
  for (pollfd readable{signals_.get(), POLLIN, 0}; !should_stop();) poll(&readable, 1, -1);
  if (!wait_status_) return signal_status_base + stop_signal_;
  if (WIFEXITED(*wait_status_)) return WEXITSTATUS(*wait_status_);
  return ended_by_us_ && WTERMSIG(*wait_status_) == SIGTERM ? 0 : signal_status_base + WTERMSIG(*wait_status_);
}

}  // namespace timehist
