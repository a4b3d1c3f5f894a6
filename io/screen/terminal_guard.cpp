#include "io/screen/terminal_guard.h"

#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <string_view>
#include <utility>

namespace timehist::tui {
namespace {

constexpr std::size_t handler_stack_size = 128 << 10;

// What the handlers need. A process has one terminal.
struct GuardedTerminal {
  std::string_view farewell;
  termios modes{};
  int news = -1;
  std::array<struct sigaction, NSIG> actions_before{};
  std::atomic<bool> holding = false;
  std::atomic<bool> stop = false;
  std::atomic<bool> changed = false;
} guarded;

void give_back_and_end(int signal) {
  if (guarded.holding.exchange(false)) {
    write_all(STDOUT_FILENO, guarded.farewell);
    tcsetattr(STDOUT_FILENO, TCSANOW, &guarded.modes);
  }
  sigaction(signal, &guarded.actions_before[signal], nullptr);
  raise(signal);
}

void note_signal(int signal) {
  const int errno_before = errno;
  (signal == SIGTSTP ? guarded.stop : guarded.changed) = true;
  eventfd_write(guarded.news, 1);
  errno = errno_before;
}

}  // namespace

TerminalGuard::TerminalGuard(std::string farewell)
    : farewell_(std::move(farewell)), news_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), stack_(handler_stack_size) {
  if (!news_ || tcgetattr(STDOUT_FILENO, &guarded.modes) != 0) throw system_error("cannot set up the terminal");
  guarded.farewell = farewell_;
  guarded.news = news_.get();
  const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  sigaltstack(&stack, &stack_before_);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ, SIGPIPE,
                           SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    take(signal, give_back_and_end);
  for (const int signal : {SIGTSTP, SIGCONT, SIGWINCH}) take(signal, note_signal);
}

TerminalGuard::~TerminalGuard() {
  for (const int signal : taken_) sigaction(signal, &guarded.actions_before[signal], nullptr);
  sigaltstack(&stack_before_, nullptr);
}

void TerminalGuard::take(int signal, void (*handler)(int)) {
  struct sigaction& before = guarded.actions_before[signal];
  sigaction(signal, nullptr, &before);
  if (before.sa_handler == SIG_IGN && signal != SIGWINCH) return;
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
  taken_.push_back(signal);
}

void TerminalGuard::set_holding(bool holding) { guarded.holding = holding; }

TerminalGuard::News TerminalGuard::take_news() const {
  eventfd_t count = 0;
  eventfd_read(news_.get(), &count);
  return {guarded.stop.exchange(false), guarded.changed.exchange(false)};
}

void TerminalGuard::stop() {
  struct sigaction ours {};
  sigaction(SIGTSTP, &guarded.actions_before[SIGTSTP], &ours);
  raise(SIGTSTP);
  sigaction(SIGTSTP, &ours, nullptr);
}

}  // namespace timehist::tui
