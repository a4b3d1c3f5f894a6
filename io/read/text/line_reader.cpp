#include "io/read/text/line_reader.h"

#include <fmt/core.h>

#include <utility>

#include "io/read/bytes/unpacker.h"

namespace timehist {
namespace {

class Peek : public ByteStream {
 public:
  explicit Peek(InputBuffer& buffer) : buffer_(buffer) {}

  std::size_t read(std::span<char> into) override {
    constexpr std::size_t most_kept = 16 << 20;
    if (offset_ == buffer_.data().size() && offset_ < most_kept) buffer_.fill();
    const std::size_t count = buffer_.data().copy(into.data(), into.size(), offset_);
    offset_ += count;
    return count;
  }

 private:
  InputBuffer& buffer_;
  std::size_t offset_ = 0;
};

}  // namespace

LineReader::Status LineReader::next_after_fill(std::string_view& line) {
  for (const std::uint64_t start = buffer_.position();;) {
    if (in_long_line_) buffer_.consume(buffer_.data().size());
    if (buffer_.position() - start > max_section_size) {
      throw Error(fmt::format("a line is over the limit of {} MiB", max_section_size >> 20));
    }
    const std::string_view held = buffer_.data();
    if (held.size() >= longest_line) {
      if (adopt_carriage_returns()) return next(line);
      in_long_line_ = true;
      line = take(held.substr(0, longest_line), held.size());
      return Status::Line;
    }
    if (!std::exchange(waited_, false) && buffer_.ends_batch()) {
      waited_ = true;
      return Status::Waiting;
    }
    if (!buffer_.fill()) {
      if (buffer_.data().empty()) return Status::End;
      if (adopt_carriage_returns()) return next(line);
      line = take(buffer_.data(), buffer_.data().size());
      return Status::Unended;
    }
    std::size_t end = buffer_.data().find(line_end_, held.size());
    if (end != std::string_view::npos && std::exchange(in_long_line_, false)) {
      buffer_.consume(end + 1);
      end = buffer_.data().find(line_end_);
    }
    if (end != std::string_view::npos) return next(line);
  }
}

// A first line that does not end may be many that end in carriage returns, as a terminal pastes them.
bool LineReader::adopt_carriage_returns() {
  if (number_ > 0 || buffer_.data().find('\r') == std::string_view::npos) return false;
  line_end_ = '\r';
  return true;
}

std::string_view LineReader::preview() {
  try {
    while (!in_long_line_ && buffer_.data().size() < preview_size && !buffer_.would_wait() && buffer_.fill()) continue;
  } catch (const Error&) {  // It is thrown again when the lines before it have been read.
  }
  return buffer_.data();
}

LineReader LineReader::peek() { return LineReader(std::make_shared<Peek>(buffer_)); }

void LineReader::unpack_if_zlib() {
  if (!buffer_.need(2) || !buffer_.data().starts_with("\x78\x9c")) return;
  buffer_ = InputBuffer(unpacked_stream(std::move(buffer_), Packing::Gzip), preview_size);
  plain_until_ = 0;
}

std::string_view LineReader::checked(std::string_view line) {
  if (free_of_no_break_spaces(line) == line.size()) {
    plain_until_ = buffer_.position() + free_of_no_break_spaces(buffer_.data());
    return line;
  }
  mended_ = with_plain_spaces(trimmed(line));
  return mended_ == trimmed(line) ? line : mended_;  // The original may have been parsed ahead.
}

std::string_view LineReader::trimmed_slowly(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  constexpr std::string_view escaped_end = "\\n\\";  // Early systrace kept the trace in a JavaScript string.
  if (line.ends_with(escaped_end)) line.remove_suffix(escaped_end.size());
  return line;
}

}  // namespace timehist
