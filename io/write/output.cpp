#include "io/write/output.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "io/base/descriptor.h"
#include "io/base/name_forms.h"

namespace timehist {
namespace {

constexpr std::size_t output_buffer_size = 64 << 10;

std::atomic<std::size_t> columns_of_pager = 0;

// Points `fd` at `target`, and returns a copy of what it was.
int redirect(int fd, int target) {
  const int saved = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  dup2(target, fd);
  return saved;
}

std::string escaped_lines(std::string_view text) {
  std::string escaped;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    (escaped += terminal_text(text.substr(0, end))) += '\n';
  return escaped += terminal_text(text);
}

}  // namespace

Output::~Output() {
  if (pager_pid_ == 0) return;
  dup2(saved_stdout_, STDOUT_FILENO);
  if (saved_stderr_ >= 0) dup2(saved_stderr_, STDERR_FILENO);
  columns_of_pager = 0;
  // Leave Ctrl-C to the pager. If we exited first, it and the shell would both read the terminal.
  std::signal(SIGINT, SIG_IGN);
  TEMP_FAILURE_RETRY(waitpid(pager_pid_, nullptr, 0));
}

void Output::write(std::string_view text) {
  if (buffer_.size() + text.size() > output_buffer_size) flush();
  if (text.size() > output_buffer_size / 2) {
    flush();
    write_through(text);
  } else {
    buffer_ += text;
  }
}

void Output::flush() {
  if (!buffer_.empty()) write_through(buffer_);
  buffer_.clear();
}

void Output::write_through(std::string_view text) {
  if (!std::exchange(started_, true)) {
    if (!pager_.empty()) start_pager();
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20);  // Fewer turns between us and the reader, if it is a pipe.
  }
  if (escapes_ ? write_all(STDOUT_FILENO, escaped_lines(text)) : write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE) throw OutputClosed();
  throw system_error("cannot write the output");
}

void Output::start_pager() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  // Quit if one screen is enough, pass colours, scroll wide rows sideways, and leave the text on the screen.
  // If the pager is not installed (the shell's status 127), cat shows the output.
  std::string script = fmt::format(R"(export LESS="${{LESS-FRSX}}" LV="${{LV--c}}"; {}
[ $? != 127 ] || cat)",
                                   pager_);
  std::string shell = "sh";
  std::string option = "-c";
  const std::array<char*, 4> arguments{shell.data(), option.data(), script.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, reading.get(), STDIN_FILENO);
  const int failed = posix_spawn(&pager_pid_, "/bin/sh", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failed != 0) {
    pager_pid_ = 0;
    return;
  }
  if (isatty(STDERR_FILENO)) columns_of_pager = terminal_width(0);
  saved_stdout_ = redirect(STDOUT_FILENO, writing.get());
  if (isatty(STDERR_FILENO)) saved_stderr_ = redirect(STDERR_FILENO, writing.get());
}

std::size_t paged_message_width() { return columns_of_pager; }

std::size_t terminal_width(std::size_t otherwise) {
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  const char* columns = std::getenv("COLUMNS");
  const long width = columns ? std::strtol(columns, nullptr, 10) : 0;
  return width > 0 && width <= 10'000 ? static_cast<std::size_t>(width) : otherwise;
}

}  // namespace timehist
