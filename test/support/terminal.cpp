#include "test/support/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>
#include <vterm.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "test/support/environment.h"

namespace timehist::test {
namespace {

void require_success(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
}

void send_number(int socket, int number) { send(socket, &number, sizeof number, MSG_NOSIGNAL); }

std::optional<int> receive_number(int socket, int flags = 0) {
  int number = 0;
  return recv(socket, &number, sizeof number, flags) == sizeof number ? std::optional(number) : std::nullopt;
}

[[noreturn]] void become_job(const std::function<int()>& program, const TerminalOptions& options) {
  setpgid(0, 0);
  tcsetpgrp(STDIN_FILENO, getpid());
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  setenv("LC_ALL", "C.UTF-8", 1);
  set_up_environment(options.environment);
  try {
    _exit(program());
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s\n", error.what());
  }
  _exit(1);
}

// Ctrl-Z stops only a job whose parent is in its session. This is that parent. It sends the job's pid and each of its
// wait statuses, and after a stop it takes orders: 1 for `fg` and 0 for `bg`.
[[noreturn]] void become_shell(int socket, const std::function<int()>& program, const TerminalOptions& options) {
  for (const int signal : {SIGHUP, SIGTTOU}) std::signal(signal, SIG_IGN);
  const pid_t job = fork();
  if (job == 0) become_job(program, options);
  setpgid(job, job);
  send_number(socket, job);
  for (int status = 0; job > 0 && waitpid(job, &status, WUNTRACED) == job;) {
    send_number(socket, status);
    if (!WIFSTOPPED(status)) break;
    tcsetpgrp(STDIN_FILENO, receive_number(socket).value_or(0) ? job : getpid());
    kill(job, SIGCONT);
  }
  _exit(0);
}

VTermPos size_of(const VTerm* emulator) {
  VTermPos size{};
  vterm_get_size(emulator, &size.row, &size.col);
  return size;
}

}  // namespace

Terminal::Terminal(const Arguments& command, const TerminalOptions& options)
    : Terminal(
          [words = command]() mutable {
            std::vector<char*> pointers;
            for (std::string& word : words) pointers.push_back(word.data());
            pointers.push_back(nullptr);
            execvp(pointers[0], pointers.data());
            return 127;
          },
          options) {}

Terminal::Terminal(const std::function<int()>& program, const TerminalOptions& options)
    : emulator_(vterm_new(options.rows, options.columns), vterm_free), timeout_seconds_(options.timeout_seconds) {
  static const VTermScreenCallbacks callbacks{.settermprop = [](VTermProp property, VTermValue* value, void* self) {
    if (property == VTERM_PROP_ALTSCREEN) static_cast<Terminal*>(self)->on_other_screen_ = value->boolean;
    if (property == VTERM_PROP_CURSORVISIBLE) static_cast<Terminal*>(self)->cursor_visible_ = value->boolean;
    return 1;
  }};
  vterm_set_utf8(emulator_.get(), 1);
  VTermScreen* screen = vterm_obtain_screen(emulator_.get());
  vterm_screen_enable_altscreen(screen, 1);
  vterm_screen_set_callbacks(screen, &callbacks, this);
  vterm_screen_reset(screen, 1);

  require_success(openpty(&master_, &slave_, nullptr, nullptr, nullptr));
  for (const int end : {master_, slave_}) fcntl(end, F_SETFD, FD_CLOEXEC);
  resize(options.columns, options.rows);
  tcgetattr(slave_, &modes_before_);
  std::array<int, 2> ends{};
  require_success(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()));
  std::fflush(nullptr);
  require_success(shell_ = fork());
  if (shell_ == 0) {
    for (const int end : {master_, ends[0]}) close(end);
    login_tty(slave_);
    become_shell(ends[1], program, options);
  }
  close(ends[1]);
  shell_socket_ = ends[0];
  require_success(program_ = receive_number(shell_socket_).value_or(-1));
}

Terminal::~Terminal() {
  if (!status_) kill(-program_, SIGKILL);
  for (const int end : {master_, slave_, shell_socket_}) close(end);
  kill(shell_, SIGKILL);
  waitpid(shell_, nullptr, 0);
}

void Terminal::press(std::string_view bytes) const { require_success(write(master_, bytes.data(), bytes.size())); }

void Terminal::resize(int columns, int rows) {
  take_output();
  vterm_set_size(emulator_.get(), rows, columns);
  const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(columns), 0, 0};
  require_success(ioctl(master_, TIOCSWINSZ, &size));
}

void Terminal::send_signal(int signal) const { require_success(kill(program_, signal)); }

void Terminal::hang_up() {
  close(std::exchange(master_, -1));
  kill(program_, SIGHUP);  // As the shell passes it on.
}

void Terminal::resume(bool in_foreground) {
  stopped_ = false;
  send_number(shell_socket_, in_foreground);
}

void Terminal::take_output() {
  std::array<char, 1 << 16> block{};
  for (pollfd end{master_, POLLIN, 0}; poll(&end, 1, 0) > 0;) {
    const ssize_t count = read(master_, block.data(), block.size());
    if (count <= 0) return;
    vterm_input_write(emulator_.get(), block.data(), count);
  }
}

void Terminal::take_news() {
  while (const std::optional<int> status = receive_number(shell_socket_, MSG_DONTWAIT)) {
    stopped_ = WIFSTOPPED(*status);
    if (!stopped_) status_ = WIFEXITED(*status) ? WEXITSTATUS(*status) : 128 + WTERMSIG(*status);
  }
}

void Terminal::wait_until(const std::function<bool()>& condition, const std::string& what) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(timeout_seconds_);
  for (;;) {
    take_news();
    take_output();
    if (condition()) return;
    if (status_ || std::chrono::steady_clock::now() > deadline) {
      const std::string end = status_ ? "the program ended with " + std::to_string(*status_) : "time ran out";
      throw std::runtime_error(std::string(end).append(" in the wait for ").append(what).append(":\n").append(text()));
    }
    std::array<pollfd, 2> ends{{{master_, POLLIN, 0}, {shell_socket_, POLLIN, 0}}};
    poll(ends.data(), ends.size(), 100);  // The condition may be about more than the screen.
  }
}

void Terminal::wait_for(const std::string& part) {
  wait_until([&] { return shows(part); }, "'" + part + "'");
}

void Terminal::wait_until_gone(const std::string& part) {
  wait_until([&] { return !shows(part); }, "'" + part + "' to go");
}

void Terminal::wait_until_stopped() {
  wait_until([this] { return stopped_; }, "a stop");
}

int Terminal::wait_for_exit() {
  wait_until([this] { return status_.has_value(); }, "the exit");
  return status_.value_or(-1);
}

std::vector<std::string> Terminal::lines() const {
  const VTermPos size = size_of(emulator_.get());
  std::vector<std::string> rows;
  for (int row = 0; row < size.row; ++row) {
    std::string& line = rows.emplace_back(size.col * VTERM_MAX_CHARS_PER_CELL * 4, ' ');
    line.resize(vterm_screen_get_text(vterm_obtain_screen(emulator_.get()), line.data(), line.size(),
                                      {row, row + 1, 0, size.col}));
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return rows;
}

std::string Terminal::text() const {
  std::string all;
  for (const std::string& line : lines()) (all += line) += '\n';
  return all;
}

std::string Terminal::line_with(const std::string& part) const {
  for (const std::string& line : lines()) {
    if (line.find(part) != std::string::npos) return line;
  }
  return "";
}

CellLook Terminal::look_at(int row, int column) const {
  VTermScreenCell cell{};
  vterm_screen_get_cell(vterm_obtain_screen(emulator_.get()), {row, column}, &cell);
  return {!VTERM_COLOR_IS_DEFAULT_FG(&cell.fg), cell.attrs.bold != 0, cell.attrs.reverse != 0};
}

bool Terminal::shows_color() const {
  const VTermPos size = size_of(emulator_.get());
  for (int cell = 0; cell < size.row * size.col; ++cell) {
    if (look_at(cell / size.col, cell % size.col).colored) return true;
  }
  return false;
}

bool Terminal::is_restored() const {
  termios modes{};
  require_success(tcgetattr(slave_, &modes));
  const bool same_modes = modes.c_iflag == modes_before_.c_iflag && modes.c_oflag == modes_before_.c_oflag &&
                          modes.c_lflag == modes_before_.c_lflag;

  bool plain_pen = true;
  for (const VTermAttr attribute : {VTERM_ATTR_BOLD, VTERM_ATTR_REVERSE, VTERM_ATTR_FOREGROUND}) {
    VTermValue value{};
    vterm_state_get_penattr(vterm_obtain_state(emulator_.get()), attribute, &value);
    plain_pen &= attribute == VTERM_ATTR_FOREGROUND ? VTERM_COLOR_IS_DEFAULT_FG(&value.color) : !value.boolean;
  }

  std::array<char, 256> sent{};
  vterm_keyboard_key(emulator_.get(), VTERM_KEY_UP, VTERM_MOD_NONE);
  const std::string_view arrow(sent.data(), vterm_output_read(emulator_.get(), sent.data(), sent.size()));
  return same_modes && plain_pen && arrow.ends_with("\x1b[A") && cursor_visible_ && !on_other_screen_;
}

}  // namespace timehist::test
