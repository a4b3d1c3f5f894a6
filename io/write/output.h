// Standard output, buffered, and on a terminal through a pager.
#pragma once

#include <fmt/core.h>
#include <sys/types.h>

#include <string>
#include <string_view>

namespace timehist {

enum class Format { Text, Csv, Json };

// The reader has gone, as `head` does. That is no failure.
struct OutputClosed : std::exception {};

namespace style {
inline constexpr std::string_view bold = "\x1b[1m";
inline constexpr std::string_view dim = "\x1b[2m";
inline constexpr std::string_view red = "\x1b[31m";
inline constexpr std::string_view yellow = "\x1b[33m";
inline constexpr std::string_view reset = "\x1b[m";
}  // namespace style

class Output {
 public:
  // `pager` is a shell command, or empty. It starts at the first write, and then gets a terminal's stderr too.
  // With `escapes`, it shows control characters as text, for a format that has no escape of its own for them.
  Output(std::string pager, bool color, bool terminal = false, bool escapes = false)
      : pager_(std::move(pager)), color_(color), terminal_(terminal), escapes_(escapes) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  // Waits for the pager. It does not flush, because that can fail.
  ~Output();

  // These throw OutputClosed, or Error if the write fails.
  void write(std::string_view text);
  void flush();
  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }

  bool color() const { return color_; }
  // Whether a person reads it, with or without a pager, and not a script that expects perf's fields.
  bool terminal() const { return terminal_; }
  std::string styled(std::string_view look, std::string_view text) const {
    return color_ ? fmt::format("{}{}{}", look, text, style::reset) : std::string(text);
  }

 private:
  void write_through(std::string_view text);
  void start_pager();

  std::string pager_;
  bool color_;
  bool terminal_;
  bool escapes_;
  std::string buffer_;
  bool started_ = false;
  pid_t pager_pid_ = 0;
  int saved_stdout_ = -1;
  int saved_stderr_ = -1;
};

// The columns to break messages at while they go through the pager, which cuts long lines. Otherwise 0.
std::size_t paged_message_width();

// The columns of the terminal, from standard output or COLUMNS, or `otherwise`.
std::size_t terminal_width(std::size_t otherwise);

}  // namespace timehist
