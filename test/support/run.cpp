#include "test/support/run.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <sstream>
#include <system_error>
#include <utility>

#include "test/support/environment.h"
#include "test/support/files.h"

namespace timehist::test {
namespace {

// Both ends close on exec.
struct ChildChannel {
  int reader = -1;
  int writer = -1;
};

void check_system_call(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
}

ChildChannel open_channel(bool terminal, int columns) {
  std::array<int, 2> ends{};
  termios raw{};  // no output processing, so a newline stays one byte
  raw.c_cflag = CS8 | CREAD | B38400;
  const winsize size{40, static_cast<unsigned short>(columns), 0, 0};
  check_system_call(terminal ? openpty(ends.data(), &ends[1], nullptr, &raw, &size) : pipe(ends.data()));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {ends[0], ends[1]};
}

[[noreturn]] void become_program(Arguments command, const RunOptions& options) {
  setpgid(0, 0);
  signal(SIGPIPE, SIG_DFL);
  set_up_environment(options.environment);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  if (options.directory.empty() || chdir(options.directory.c_str()) == 0) execvp(words[0], words.data());
  _exit(127);
}

// Feeds the child and reads from it until it has closed its output. Returns false if time ran out first.
bool exchange_with_child(std::array<pollfd, 3>& ends, const RunOptions& options, Outcome& outcome) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + options.timeout_seconds * 1s;
  std::string_view input = options.input ? std::string_view(*options.input) : "";
  std::array<char, 1 << 16> block{};
  while (ends[1].fd >= 0 || ends[2].fd >= 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    if (poll(ends.data(), ends.size(), 1000) <= 0) continue;
    for (std::size_t stream = 0; stream < ends.size(); ++stream) {
      pollfd& end = ends.at(stream);
      if (!end.revents) continue;
      const ssize_t count = stream == 0 ? write(end.fd, input.data(), std::min<std::size_t>(input.size(), PIPE_BUF))
                                        : read(end.fd, block.data(), block.size());
      if (count <= 0)
        close(std::exchange(end.fd, -1));
      else if (stream == 0)
        input.remove_prefix(count);
      else
        (stream == 1 ? outcome.out : outcome.err).append(block.data(), count);
    }
  }
  return true;
}

}  // namespace

Outcome run_program(const Arguments& command, const RunOptions& options) {
  signal(SIGPIPE, SIG_IGN);  // the child may leave its input unread
  const ChildChannel in =
      options.input ? open_channel(false, 0) : ChildChannel{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  const ChildChannel out = open_channel(options.out_is_terminal, options.terminal_columns);
  const ChildChannel err = open_channel(options.err_is_terminal, options.terminal_columns);
  const pid_t child = fork();
  check_system_call(child);
  if (child == 0) {
    dup2(in.reader, STDIN_FILENO);
    dup2(out.writer, STDOUT_FILENO);
    dup2(err.writer, STDERR_FILENO);
    become_program(command, options);
  }
  for (const int end : {in.reader, out.writer, err.writer}) close(end);
  std::array<pollfd, 3> ends{{{in.writer, POLLOUT, 0}, {out.reader, POLLIN, 0}, {err.reader, POLLIN, 0}}};
  Outcome outcome;
  const bool in_time = exchange_with_child(ends, options, outcome);
  if (!in_time) kill(-child, SIGKILL);
  for (const pollfd& end : ends)
    if (end.fd >= 0) close(end.fd);
  int status = 0;
  check_system_call(waitpid(child, &status, 0));
  if (!in_time) throw std::runtime_error(command[0] + " did not end in time");
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return outcome;
}

Outcome run_timehist(const Arguments& arguments, const RunOptions& options) {
  return run_program(Arguments{build_path("timehist")} + arguments, options);
}

Outcome run_shell(const std::string& script, const RunOptions& options) {
  return run_program({"bash", "-o", "pipefail", "-c", script}, options);
}

bool have_program(const std::string& name) { return run_shell("command -v " + name).status == 0; }

std::string timehist_output(const Arguments& arguments) {
  Outcome outcome = run_timehist(arguments);
  if (outcome.status != 0)
    throw std::runtime_error("timehist exited with " + std::to_string(outcome.status) + ": " + outcome.err);
  return std::move(outcome.out);
}

CsvRows timehist_csv(const Arguments& arguments) {
  return parse_csv(timehist_output(arguments + Arguments{"--format", "csv"}));
}

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace timehist::test
