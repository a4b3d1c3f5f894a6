#include "io/screen/terminfo.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "core/base/error.h"

// Last, and in no other file: it has a macro for each of several hundred capabilities, such as `lines` and `tab`.
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>

namespace timehist::tui {
namespace {

std::string capability(const char* name) {
  static std::string bytes;
  bytes.clear();
  if (const char* text = tigetstr(name)) {
    tputs(text, 1, [](int byte) {
      bytes += static_cast<char>(byte);
      return byte;
    });
  }
  return bytes;
}

}  // namespace

std::string look_up_terminal() {
  constexpr std::string_view remedy = "set it to the terminal's type, such as xterm-256color or vt100";
  const char* type = std::getenv("TERM");
  if (!type || *type == 0) throw Error(fmt::format("TERM is not set; {}", remedy));
  if (int status = 0; setupterm(nullptr, STDOUT_FILENO, &status) != OK)
    throw Error(
        fmt::format("TERM is '{}', which this machine's terminfo does not describe as a screen; {}", type, remedy));
  const bool moves_cursor = tigetstr("cup") != nullptr;
  std::string farewell;
  for (const char* name : {"sgr0", "op", "cnorm", "rmkx", "rmcup"}) farewell += capability(name);
  del_curterm(set_curterm(nullptr));
  if (!moves_cursor) throw Error(fmt::format("TERM is '{}', which cannot move the cursor; {}", type, remedy));
  return farewell;
}

}  // namespace timehist::tui
