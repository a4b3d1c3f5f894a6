// Takes the signals that concern a program that fills the terminal. One that ends the process first gives the terminal
// back. The others are only noted, since any thread may get them, and ncurses is for one thread.
// A signal that is blocked or ignored stays so.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "io/base/descriptor.h"

namespace timehist::tui {

class TerminalGuard {
 public:
  // Takes the modes of standard output as those to go back to. `farewell` is written before that.
  explicit TerminalGuard(std::string farewell);
  TerminalGuard(const TerminalGuard&) = delete;
  TerminalGuard& operator=(const TerminalGuard&) = delete;
  ~TerminalGuard();

  // Whether the terminal is ours, and so has to be given back.
  static void set_holding(bool holding);

  struct News {
    bool stop = false;     // Ctrl-Z.
    bool changed = false;  // The size, or we were stopped and the shell had the terminal.
  };
  // Readable when there is news.
  const Descriptor& descriptor() const { return news_; }
  News take_news() const;
  // Stops the process as Ctrl-Z does, and returns when it is continued.
  static void stop();

 private:
  void take(int signal, void (*handler)(int));

  std::string farewell_;
  Descriptor news_;
  std::vector<int> taken_;
  std::vector<char> stack_;  // For the handlers, so that they also run after a stack overflow.
  stack_t stack_before_{};
};

}  // namespace timehist::tui
