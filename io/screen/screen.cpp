#include "io/screen/screen.h"

#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "io/base/name_forms.h"
#include "io/screen/terminfo.h"

// Without macros for words such as `move` and `erase`.
#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace timehist::tui {
namespace {

constexpr int escape_delay_ms = 50;  // How long the rest of a key's sequence may take.
// No signal tells a job that runs in the background that it is now in the foreground.
constexpr Nanos background_check_interval = 200 * millisecond;

std::unique_ptr<FILE, int (*)(FILE*)> open_keyboard() {
  if (!isatty(STDOUT_FILENO)) throw Error("a full-screen view needs a terminal, and standard output is not one");
  if (isatty(STDIN_FILENO)) return {stdin, [](FILE*) { return 0; }};
  FILE* terminal = std::fopen("/dev/tty", "re");
  if (!terminal)
    throw system_error(
        "a full-screen view needs a keyboard, but standard input is no terminal, and /dev/tty cannot be opened");
  return {terminal, [](FILE* file) { return std::fclose(file); }};
}

// ssh passes on the name of a locale that this machine may lack, and its encoding is all that matters here.
void use_users_encoding() {
  if (std::setlocale(LC_CTYPE, "")) return;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(name);
    const std::string_view locale = value ? value : "";
    if (locale.ends_with("UTF-8") || locale.ends_with("utf8")) std::setlocale(LC_CTYPE, "C.UTF-8");
    if (!locale.empty()) return;
  }
}

bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDOUT_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

attr_t attributes_of(Style style) {
  return (style.bold ? A_BOLD : 0) | (style.dim ? A_DIM : 0) | (style.underline ? A_UNDERLINE : 0) |
         (style.reverse ? A_REVERSE : 0);
}

// It takes as many columns as the views have reckoned with.
std::wstring wide_text(const Span& span, bool unicode) {
  std::wstring text;
  for_each_character(span, [&](std::string_view bytes) {
    wchar_t character = static_cast<unsigned char>(bytes.front());
    const std::size_t width = display_width(bytes);
    std::mbstate_t state{};
    if (bytes.size() == 1 || (unicode && std::mbrtowc(&character, bytes.data(), bytes.size(), &state) == bytes.size() &&
                              wcwidth(character) == static_cast<int>(width))) {
      text += character;
    } else {
      text.append(width, L'?');
    }
  });
  return text;
}

Key key_of(int code) {
  switch (code) {
    case '\r':
    case KEY_ENTER: return key::enter;
    case '\b':
    case KEY_BACKSPACE: return key::backspace;
    case KEY_UP: return key::up;
    case KEY_DOWN: return key::down;
    case KEY_LEFT: return key::left;
    case KEY_RIGHT: return key::right;
    case KEY_SLEFT: return key::shift_left;
    case KEY_SRIGHT: return key::shift_right;
    case KEY_PPAGE: return key::page_up;
    case KEY_NPAGE: return key::page_down;
    case KEY_HOME: return key::home;
    case KEY_END: return key::end;
    case KEY_BTAB: return key::shift_tab;
    default: return code >= 0 && code <= 0xff ? code : key::none;
  }
}

// The next key that has already arrived and has a name here.
Key typed_key() {
  for (int code = 0; (code = wgetch(stdscr)) != ERR;) {
    if (const Key typed = key_of(code); typed != key::none) return typed;
  }
  return key::none;
}

bool has_ended(const pollfd& keyboard) {
  if ((keyboard.revents & ~POLLIN) != 0) return true;
  int waiting = 0;
  return keyboard.revents != 0 && (ioctl(keyboard.fd, FIONREAD, &waiting) != 0 || waiting == 0);
}

}  // namespace

void Screen::check() {
  open_keyboard();
  look_up_terminal();
}

Screen::Screen(bool color) : keyboard_(open_keyboard()), locale_before_(std::setlocale(LC_CTYPE, nullptr)) {
  guard_.emplace(look_up_terminal());  // First, so that ncurses finds the signals taken and leaves them alone.
  use_users_encoding();
  has_unicode_ = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  TerminalGuard::set_holding(true);
  curses_ = newterm(nullptr, stdout, keyboard_.get());
  if (!curses_) throw Error("cannot set up the terminal");
  cbreak();
  noecho();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(escape_delay_ms);
  typeahead(-1);
  curs_set(0);
  color_ = color && has_colors() && start_color() == OK;
  if (color_) {
    const short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
    for (short pair = COLOR_RED; pair <= COLOR_CYAN; ++pair) init_pair(pair, pair, background);
  }
  enter();
}

Screen::~Screen() {
  leave();
  delscreen(curses_);
  std::setlocale(LC_CTYPE, locale_before_.c_str());
}

void Screen::enter() {
  TerminalGuard::set_holding(entered_ = true);
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
    resize_term(size.ws_row, size.ws_col);
  size_ = {static_cast<std::size_t>(getmaxx(stdscr)), static_cast<std::size_t>(getmaxy(stdscr))};
  reset_prog_mode();
  clearok(curscr, true);
  wrefresh(stdscr);
}

void Screen::leave() {
  if (entered_) endwin();
  TerminalGuard::set_holding(entered_ = false);
}

void Screen::show(const Lines& lines) const {
  if (!entered_) return;
  werase(stdscr);
  for (std::size_t row = 0; row < std::min(lines.size(), size_.rows); ++row) {
    wmove(stdscr, static_cast<int>(row), 0);
    for (const Span& span : fitted(lines[row], size_.columns)) {
      wattr_set(stdscr, attributes_of(span.style), static_cast<short>(color_ ? span.style.color : Color::Default),
                nullptr);
      waddwstr(stdscr, wide_text(span, has_unicode_).c_str());
    }
  }
  wrefresh(stdscr);
}

// Returns whether the view has to be drawn again.
bool Screen::follow_signals() {
  const TerminalGuard::News news = guard_->take_news();
  if (news.stop) {
    leave();
    TerminalGuard::stop();
  }
  if (is_in_background()) TerminalGuard::set_holding(entered_ = false);
  if (is_in_background() || (entered_ && !news.changed)) return false;
  enter();
  return true;
}

Key Screen::key(Nanos timeout, int also) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    if (follow_signals()) return key::resize;
    const Key typed = entered_ ? typed_key() : key::none;
    if (typed == key::control('l')) {
      enter();
      return key::resize;
    }
    if (typed != key::none) return typed;

    const Nanos left =
        std::max<Nanos>(0, timeout - std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    const Nanos wait = std::min(left, entered_ ? 3600 * second : background_check_interval);
    const timespec limit{wait / second, wait % second};
    std::array<pollfd, 3> ends{{{fileno(keyboard_.get()), static_cast<short>(entered_ ? POLLIN : 0), 0},
                                {also, POLLIN, 0},
                                {guard_->descriptor().get(), POLLIN, 0}}};
    const int ready = ppoll(ends.data(), ends.size(), &limit, nullptr);
    if (has_ended(ends[0])) return key::hang_up;
    if (ends[1].revents != 0 || (ready == 0 && wait == left)) return key::none;
  }
}

}  // namespace timehist::tui
