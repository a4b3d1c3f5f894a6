// The whole terminal, for as long as this lives. It is given back however the process ends, and during Ctrl-Z.
// There is one at a time, and one thread uses it.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "core/base/time.h"
#include "io/screen/key.h"
#include "io/screen/line.h"
#include "io/screen/terminal_guard.h"

struct screen;  // Of ncurses, whose macros would spoil ordinary names.

namespace timehist::tui {

class Screen {
 public:
  // Throws the Error that the constructor would, so that a command can fail before its slow work: standard output is
  // no terminal, there is no keyboard, or TERM is unknown or cannot move the cursor.
  static void check();

  // Keys come from standard input, or from /dev/tty if that is a pipe or a file.
  // Without `color`, or on a terminal that has none, the rest of each Style still shows.
  explicit Screen(bool color);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  Size size() const { return size_; }
  // Without it, a character that the locale lacks shows as a question mark in each of its columns.
  bool has_unicode() const { return has_unicode_; }

  int keyboard() const { return fileno(keyboard_.get()); }  // Readable when key() may have something.

  // Replaces all that is shown. What does not fit is cut off.
  void show(const Lines& lines) const;

  // Waits for a key, until the time is up or the descriptor `also` is readable: then it gives key::none.
  // It deals with Ctrl-Z and Ctrl-L itself, and gives key::resize afterwards.
  Key key(Nanos timeout = end_of_time, int also = -1);

 private:
  void enter();
  void leave();
  bool follow_signals();

  std::unique_ptr<FILE, int (*)(FILE*)> keyboard_;
  std::optional<TerminalGuard> guard_;
  std::string locale_before_;
  ::screen* curses_ = nullptr;
  Size size_;
  bool color_ = false;
  bool has_unicode_ = false;
  bool entered_ = false;  // Not while the shell has the terminal.
};

}  // namespace timehist::tui
