// Runs a program in a pseudo-terminal as a shell's foreground job, and shows what libvterm makes of its output.
// A wait that takes too long throws, quoting the screen. A program that still runs at the end is killed.
#pragma once

#include <sys/types.h>
#include <termios.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/run.h"

struct VTerm;

namespace timehist::test {

// As an xterm sends them to a full-screen program.
namespace keys {
inline const std::string up = "\x1bOA";
inline const std::string down = "\x1bOB";
inline const std::string right = "\x1bOC";
inline const std::string left = "\x1bOD";
inline const std::string home = "\x1bOH";
inline const std::string end = "\x1bOF";
inline const std::string page_up = "\x1b[5~";
inline const std::string page_down = "\x1b[6~";
inline const std::string enter = "\r";
inline const std::string escape = "\x1b";
inline const std::string backspace = "\x7f";
inline const std::string ctrl_c = "\x03";
inline const std::string ctrl_z = "\x1a";
}  // namespace keys

struct TerminalOptions {
  int columns = 80;
  int rows = 24;
  std::map<std::string, std::string> environment;  // TERM is xterm and LC_ALL is C.UTF-8, unless they are set here.
  int timeout_seconds = 60;                        // For each wait.
};

struct CellLook {
  bool colored = false;
  bool bold = false;
  bool reverse = false;
};

class Terminal {
 public:
  // `timehist` is the one just built.
  explicit Terminal(const Arguments& command, const TerminalOptions& options = {});
  // Runs the function in a child process, with the default action for every signal. It returns the exit status.
  explicit Terminal(const std::function<int()>& program, const TerminalOptions& options = {});
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  void press(std::string_view bytes) const;
  void resize(int columns, int rows);
  void send_signal(int signal) const;
  // As when an ssh connection drops.
  void hang_up();
  // The shell's `fg` and `bg`.
  void resume(bool in_foreground = true);

  // The screen may be half drawn when these return, so wait for all that you check.
  void wait_until(const std::function<bool()>& condition, const std::string& what = "a condition");
  void wait_for(const std::string& part);
  void wait_until_gone(const std::string& part);
  void wait_until_stopped();
  // Returns the status as a shell gives it. All of the program's output is then on the screen.
  int wait_for_exit();

  // A line for each row, without the spaces at its end.
  std::vector<std::string> lines() const;
  std::string text() const;
  bool shows(const std::string& part) const { return text().find(part) != std::string::npos; }
  // The first line that has `part`, or an empty one.
  std::string line_with(const std::string& part) const;
  CellLook look_at(int row, int column) const;
  bool shows_color() const;
  // Whether the modes, the cursor, the keypad, the style and the choice of screen are as before the program started.
  bool is_restored() const;

 private:
  void take_output();
  void take_news();

  std::unique_ptr<VTerm, void (*)(VTerm*)> emulator_;
  int timeout_seconds_;
  int master_ = -1;
  int slave_ = -1;
  int shell_socket_ = -1;
  pid_t shell_ = 0;
  pid_t program_ = 0;
  termios modes_before_{};
  bool on_other_screen_ = false;
  bool cursor_visible_ = true;
  bool stopped_ = false;
  std::optional<int> status_;
};

}  // namespace timehist::test
