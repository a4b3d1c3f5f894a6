// Splits a stream into lines, without their ends, trailing blanks or stray no-break spaces.
// Memory does not grow with a line's length.
#pragma once

#include <string>

#include "io/read/bytes/byte_stream.h"

namespace timehist {

// How many bytes at the front of `text` are sure to hold no no-break space. It is quick, and may stop early.
std::size_t free_of_no_break_spaces(std::string_view text);
// Makes each an ordinary space, except inside a task's name on a line that can be read as it is.
std::string with_plain_spaces(std::string_view line);

class LineReader {
 public:
  static constexpr std::size_t longest_line = 64 << 10;  // The rest of a longer one is dropped.
  static constexpr std::size_t preview_size = 128 << 10;

  enum class Status {
    Line,
    Unended,  // A last line that lacks its newline, and so may be cut.
    Waiting,  // The stream ends a batch here. The next call may wait for a live writer.
    End,
  };

  explicit LineReader(std::shared_ptr<ByteStream> stream) : buffer_(std::move(stream), preview_size) {}

  // The line lasts until the next call.
  Status next(std::string_view& line) {
    const std::string_view data = buffer_.data();
    const std::size_t end = data.find(line_end_);
    if (end == std::string_view::npos) [[unlikely]]
      return next_after_fill(line);
    line = take(data.substr(0, end), end + 1);
    return Status::Line;
  }
  // Makes the line that was just given the next one again.
  void put_back() {
    buffer_.unconsume(taken_);
    --number_;
  }
  // What comes next, as much as can be had without waiting.
  std::string_view preview();
  // A reader of what comes next, up to a limit. This one keeps those bytes, and must not be used meanwhile.
  LineReader peek();
  // If what comes next is zlib data, unpacks it from now on.
  void unpack_if_zlib();

  static std::string_view trimmed(std::string_view line) {
    return line.empty() || line.back() <= ' ' || line.back() == '\\' ? trimmed_slowly(line) : line;
  }

  std::uint64_t number() const { return number_; }  // Of the line that was just given, from 1.
  char line_end() const { return line_end_; }
  std::uint64_t position() const { return buffer_.position(); }

 private:
  Status next_after_fill(std::string_view& line);
  static std::string_view trimmed_slowly(std::string_view line);
  bool adopt_carriage_returns();
  std::string_view checked(std::string_view line);

  std::string_view take(std::string_view line, std::size_t size) {
    buffer_.consume(taken_ = size);
    ++number_;
    return trimmed(buffer_.position() <= plain_until_ ? line : checked(line));
  }

  InputBuffer buffer_;
  std::uint64_t plain_until_ = 0;  // The stream has no no-break space between the last line and this position.
  std::string mended_;
  std::size_t taken_ = 0;
  std::uint64_t number_ = 0;
  char line_end_ = '\n';
  bool waited_ = false;
  bool in_long_line_ = false;
};

}  // namespace timehist
